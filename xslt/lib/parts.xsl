<?xml version="1.0" encoding="UTF-8"?>
<!-- Ways into the result document that every report shares: its parts, the trust verdict, and the
     checks that deserve a reader's attention. A name with the prefix r: cannot clash with one in a
     user's stylesheet.

     Each use of a variable copies its nodes, and "|", "=" and ".." over two large sets compare every
     pair. So what is done for each run finds other parts of the document by key. It also
     begins with an empty element, <break/>, which a text format does not show: that starts a new
     text, and libxslt measures a text each time that it adds to it. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set f r">

  <xsl:include href="estimates.xsl"/>
  <xsl:include href="operations.xsl"/>
  <xsl:include href="scenarios.xsl"/>

  <xsl:variable name="r:root" select="/"/>
  <xsl:variable name="system" select="/Results/System"/>
  <xsl:variable name="spans" select="/Results/Profile/TimeSpans/TimeSpan"/>
  <xsl:variable name="runs" select="/Results/TimeSpan"/>
  <xsl:variable name="experiments" select="/Results/Experiment"/>
  <xsl:variable name="r:warnings" select="set:distinct(/Results/Warnings/Warning)"/>
  <xsl:variable name="r:many-spans" select="boolean($spans[2])"/>
  <xsl:variable name="r:has-experiments" select="boolean($experiments)"/>
  <!-- Made by DiskSpd for Windows, so without Summary. -->
  <xsl:variable name="windows" select="not($runs/Summary)
      and ($runs or $system/Tool and not($system/Tool/ResultSchema))"/>

  <xsl:template match="/*" priority="-1">
    <xsl:message terminate="yes">
      <xsl:value-of select="concat('This is not a result: it holds ', name(), ', not Results.')"/>
    </xsl:message>
  </xsl:template>

  <xsl:key name="runs-of-span" match="Summary" use="@Span"/>
  <xsl:key name="r:experiment" match="/Results/Experiment" use="@Span"/>
  <xsl:key name="r:with-capacity" match="/Results/Experiment[Point/@Mark = 'capacity']" use="@Span"/>
  <xsl:key name="runs-of-point" match="Summary" use="concat(@Span, ' ', @Point)"/>
  <xsl:key name="point" match="Point" use="concat(../@Span, ' ', @Id)"/>
  <!-- A run of many targets has too many metrics to walk through for each of them. -->
  <xsl:key name="r:metrics" match="Summary[Metric[150]]/Metric"
      use="concat(generate-id(..), ' ', substring-before(@Name, '.'))"/>
  <xsl:key name="r:by-id" match="/Results/TimeSpan" use="generate-id()"/>
  <xsl:key name="r:by-id" match="/Results/Profile/TimeSpans/TimeSpan" use="generate-id()"/>
  <xsl:key name="r:entry" match="/entry" use="@name"/>

  <!-- key() looks in the document of the context node, which may be a tree of our own making. -->
  <func:function name="r:find">
    <xsl:param name="key"/>
    <xsl:param name="value"/>
    <xsl:param name="document" select="$r:root"/>
    <xsl:for-each select="$document">
      <func:result select="key($key, string($value))"/>
    </xsl:for-each>
  </func:function>

  <xsl:variable name="r:span-index-tree">
    <xsl:for-each select="$spans"><entry name="{position()}" id="{generate-id()}"/></xsl:for-each>
  </xsl:variable>
  <xsl:variable name="r:span-index" select="exsl:node-set($r:span-index-tree)"/>

  <!-- The profile's time span of this number. -->
  <func:function name="r:span">
    <xsl:param name="number"/>
    <func:result select="r:find('r:by-id', r:find('r:entry', $number, $r:span-index)/@id)"/>
  </func:function>

  <!-- Sorts the worst status first. -->
  <func:function name="r:severity">
    <xsl:param name="status"/>
    <func:result select="string-length(substring-before(' invalid suspect not-checked ok',
            $status))"/>
  </func:function>

  <func:function name="r:worst">
    <xsl:param name="statuses"/>
    <xsl:choose>
      <xsl:when test="$statuses = 'invalid'"><func:result select="'invalid'"/></xsl:when>
      <xsl:when test="$statuses = 'suspect'"><func:result select="'suspect'"/></xsl:when>
      <xsl:when test="$statuses = 'not-checked' or not($statuses)">
        <func:result select="'not-checked'"/>
      </xsl:when>
      <xsl:otherwise><func:result select="'ok'"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The runs that an answer rests on. A search overloads the storage on purpose, so once it has
       found a capacity, its other probes do not count. -->
  <func:function name="r:witnesses">
    <xsl:param name="chosen"/>
    <func:result select="$chosen[not(key('r:with-capacity', @Span)) or r:point(.)/@Mark]"/>
  </func:function>

  <func:function name="r:point">
    <xsl:param name="summary"/>
    <func:result select="key('point', concat($summary/@Span, ' ', $summary/@Point))"/>
  </func:function>

  <!-- What the trust of some runs means, as a sentence to follow its name. -->
  <func:function name="r:trust-meaning">
    <xsl:param name="chosen"/>
    <xsl:param name="trust" select="r:worst($chosen/@Trust)"/>
    <xsl:variable name="raised" select="f:join(set:distinct($chosen/Check[@Status = $trust]/@Id))"/>
    <xsl:choose>
      <xsl:when test="$windows or $chosen and not($chosen/parent::TimeSpan)">
        <func:result select="'DiskSpd for Windows records no evidence to check.'"/>
      </xsl:when>
      <xsl:when test="not($chosen/@Seconds &gt; 0)">
        <func:result select="'Nothing was measured.'"/>
      </xsl:when>
      <xsl:when test="$trust = 'invalid'">
        <func:result select="concat('The figures do not describe the storage (', $raised, ').')"/>
      </xsl:when>
      <xsl:when test="$trust = 'suspect'">
        <func:result
            select="concat('Something other than the storage may have shaped the figures (',
                $raised, ').')"/>
      </xsl:when>
      <xsl:when test="$trust = 'ok'"><func:result select="'No check found a fault.'"/></xsl:when>
      <xsl:otherwise>
        <func:result select="'There is no evidence of whether the I/O reached the storage.'"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="r:trust-line">
    <xsl:param name="chosen"/>
    <xsl:variable name="witnesses" select="r:witnesses($chosen)"/>
    <func:result select="concat('Trust: ', r:worst($witnesses/@Trust), '. ',
        r:trust-meaning($witnesses),
        f:if(count($witnesses) &lt; count($chosen)
            and r:worst($witnesses/@Trust) != r:worst($chosen/@Trust),
            ' Of a search, only the runs that confirm the answer count.'))"/>
  </func:function>

  <!-- What the checks of some runs found, worst first, as finding elements: each is said once, and
       its scope names the targets and time spans that it concerns, up to `most` of each. A few time
       spans get a finding each, since their figures differ, unless the report is for people. -->
  <xsl:template name="r:findings">
    <xsl:param name="chosen"/>
    <xsl:param name="most" select="8"/>
    <xsl:variable name="checks" select="$chosen/Check[@Status != 'ok']"/>
    <xsl:for-each select="set:distinct($checks/@Status)">
      <xsl:sort select="r:severity(.)" data-type="number"/>
      <xsl:variable name="status" select="string()"/>
      <xsl:for-each select="set:distinct($checks[@Status = $status]/@Id)">
        <xsl:variable name="id" select="string()"/>
        <xsl:variable name="hit" select="$chosen[Check[@Id = $id and @Status = $status]]"/>
        <xsl:variable name="in-spans" select="set:distinct($hit/@Span)"/>
        <xsl:variable name="together" select="$f:for-people or $in-spans[5]"/>
        <xsl:for-each select="$in-spans[position() = 1 or not($together)]">
          <xsl:variable name="here" select="$hit[$together or @Span = current()]"/>
          <xsl:variable name="found" select="$here/Check[@Id = $id and @Status = $status]"/>
          <!-- A slow rank and a slow target are two findings under one name. -->
          <xsl:for-each select="$found[not($id = 'straggler' and @For)][1]
              | $found[$id = 'straggler' and @For][1]">
            <xsl:variable name="of-target" select="$id = 'straggler' and @For"/>
            <xsl:call-template name="r:finding">
              <xsl:with-param name="hit" select="$here[$id != 'straggler'
                  or Check[@Id = $id and @Status = $status][boolean(@For) = $of-target]]"/>
              <xsl:with-param name="id" select="$id"/>
              <xsl:with-param name="status" select="$status"/>
              <xsl:with-param name="most" select="$most"/>
              <xsl:with-param name="checks"
                  select="$found[($id = 'straggler' and @For) = $of-target]"/>
            </xsl:call-template>
          </xsl:for-each>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:template>

  <!-- `hit` holds the runs in which a check had this status. -->
  <xsl:template name="r:finding">
    <xsl:param name="hit"/>
    <xsl:param name="id"/>
    <xsl:param name="status"/>
    <xsl:param name="most"/>
    <xsl:param name="checks" select="$hit/Check[@Id = $id and @Status = $status]"/>
    <xsl:variable name="first" select="$checks[1]"/>
    <xsl:variable name="in-spans" select="set:distinct($hit/@Span)"/>
    <xsl:variable name="targets" select="set:distinct($checks/@For)"/>
    <xsl:variable name="all" select="count(set:distinct($hit/Load/@Name))"/>
    <xsl:variable name="total" select="count(key('runs-of-span', $in-spans[1]))"/>
    <xsl:variable name="scope">
      <xsl:if test="$targets and $all &gt; 1">
        <xsl:value-of select="concat(', ', f:if(count($targets) = $all and $all &gt; 4,
            concat('all ', f:count($all), ' targets'), f:some($targets, $most)))"/>
      </xsl:if>
      <xsl:if test="$r:many-spans">
        <xsl:value-of select="concat(', ', f:if($in-spans[2] and not(r:span(count($in-spans) + 1)),
            concat('all ', f:count(count($in-spans)), ' time spans'),
            concat('time span', f:if($in-spans[2], 's'), ' ', f:some($in-spans, $most))))"/>
      </xsl:if>
      <xsl:if test="$total &gt; 1 and not($in-spans[2])">
        <xsl:value-of select="concat(', ', count($hit), ' of ', $total, ' runs')"/>
      </xsl:if>
    </xsl:variable>
    <!-- The text is the first one's, and says so where the others read differently. -->
    <xsl:variable name="whose" select="concat(
        f:if($targets[2] and $first/@For, concat(', ', $first/@For)),
        f:if($in-spans[2], concat(', time span ', $in-spans[1])))"/>
    <finding Id="{$id}" Status="{$status}" scope="{substring($scope, 3)}">
      <xsl:if test="$whose and $checks != string($first)">
        <xsl:value-of select="concat('For ', substring($whose, 3), ': ')"/>
      </xsl:if>
      <xsl:value-of select="normalize-space($first)"/>
    </finding>
  </xsl:template>

  <func:function name="r:finding-line">
    <xsl:param name="finding"/>
    <func:result select="concat($finding/@Id, ': ', $finding/@Status,
        f:if(string($finding/@scope), concat(' (', $finding/@scope, ')')), '. ', $finding)"/>
  </func:function>

  <!-- That some runs wrote one block over and over. No check can tell whether the storage took
       advantage of it, so the reader must be told. Empty if they did not. -->
  <func:function name="r:same-block">
    <xsl:param name="chosen"/>
    <xsl:variable name="text" select="string($chosen/Check[@Id = 'compressible']
        [@Status = 'not-checked'][starts-with(., 'Every write carried the same block')])"/>
    <func:result select="f:if(contains($text, '. '), concat(substring-before($text, '. '), '.'),
        $text)"/>
  </func:function>

  <!-- A recorded command line, to paste into a shell. Results that record their files have it
       quoted already. -->
  <func:function name="r:command">
    <xsl:param name="line"/>
    <func:result select="f:if($r:records-files and contains($line, &quot;'&quot;), f:one-line($line),
        f:shell($line))"/>
  </func:function>
  <xsl:variable name="r:records-files" select="boolean($runs/Summary/File)"/>

  <!-- Metrics of a Summary, Rank or Point, among which are all that begin as this name does, up to
       its first dot. -->
  <func:function name="r:metrics-like">
    <xsl:param name="holder"/>
    <xsl:param name="name"/>
    <xsl:choose>
      <xsl:when test="count($holder) = 1 and $holder/self::Summary/Metric[150]">
        <func:result select="r:find('r:metrics',
            concat(generate-id($holder), ' ', substring-before($name, '.')), $holder)"/>
      </xsl:when>
      <xsl:otherwise><func:result select="$holder/Metric"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A metric of a Summary, Rank or Point: its Value attribute, or no node. -->
  <func:function name="r:value">
    <xsl:param name="holder"/>
    <xsl:param name="name"/>
    <func:result select="r:metrics-like($holder, $name)[@Name = $name]/@Value"/>
  </func:function>

  <!-- For a Target of the profile whose Load is a share of the most that it can do: that, as in
       "2,000 IOPS". Points that differ in more than their Load give a range. -->
  <func:function name="r:most">
    <xsl:param name="target"/>
    <xsl:variable name="span" select="$target/../parent::TimeSpan[Load
        or Experiment/Vary[contains(@Key, 'Load') or contains(@Key, 'Variant')]]"/>
    <xsl:variable name="rates" select="r:find('runs-of-span',
        count($span | $span/preceding-sibling::TimeSpan))/Load[@Name = $target/@Name]/@MostOps"/>
    <xsl:choose>
      <xsl:when test="$rates">
        <func:result select="concat(f:figure(math:min($rates)),
            f:if($rates != string($rates), concat(' to ', f:figure(math:max($rates)))),
            f:if($target/Scenarios, ' scenarios a second', ' IOPS'))"/>
      </xsl:when>
      <xsl:otherwise><func:result select="''"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The last part of a metric's name: "p99.9" of "data.read.p99.9". -->
  <func:function name="r:measure">
    <xsl:param name="name"/>
    <xsl:variable name="rest" select="substring-after($name, '.')"/>
    <xsl:choose>
      <xsl:when test="$rest and not(f:is-number($rest))">
        <func:result select="r:measure($rest)"/>
      </xsl:when>
      <xsl:otherwise><func:result select="string($name)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- What a metric is counted in: ms, seconds, mibps, bytes, percent or count. -->
  <func:function name="r:unit">
    <xsl:param name="name"/>
    <xsl:variable name="measure" select="r:measure($name)"/>
    <xsl:choose>
      <xsl:when test="contains(' mean min max outage ', concat(' ', $measure, ' '))
          or starts-with($measure, 'p')"><func:result select="'ms'"/></xsl:when>
      <xsl:when test="$measure = 'mibps' or $measure = 'bytes' or $measure = 'seconds'">
        <func:result select="$measure"/>
      </xsl:when>
      <xsl:when test="$measure = 'watts'"><func:result select="$measure"/></xsl:when>
      <xsl:when test="$measure = 'cpu'"><func:result select="'percent'"/></xsl:when>
      <xsl:otherwise><func:result select="'count'"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="r:show">
    <xsl:param name="value"/>
    <xsl:param name="unit"/>
    <xsl:choose>
      <xsl:when test="not(f:is-number($value))"><func:result select="$none"/></xsl:when>
      <xsl:when test="$unit = 'ms'"><func:result select="f:time($value)"/></xsl:when>
      <xsl:when test="$unit = 'seconds'"><func:result select="f:time($value * 1000)"/></xsl:when>
      <xsl:when test="$unit = 'mibps'"><func:result select="f:bandwidth($value)"/></xsl:when>
      <xsl:when test="$unit = 'bytes'"><func:result select="f:bytes($value)"/></xsl:when>
      <xsl:when test="$unit = 'watts'"><func:result select="concat(f:figure($value), ' W')"/></xsl:when>
      <xsl:when test="$unit = 'percent'">
        <func:result select="concat(format-number($value, '0.#'), '%')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="f:figure($value)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A metric, with its unit. -->
  <func:function name="r:shown">
    <xsl:param name="holder"/>
    <xsl:param name="name"/>
    <func:result select="r:show(r:value($holder, $name), r:unit($name))"/>
  </func:function>

  <!-- Whether each of some Thread/Target elements has `what` (a mean or a deviation) for every kind
       of I/O that it did on this side. -->
  <func:function name="r:rows-have">
    <xsl:param name="rows"/>
    <xsl:param name="side" select="'Total'"/>
    <xsl:param name="what" select="'mean'"/>
    <func:result select="not($rows[
        $side != 'Write' and ReadCount &gt; 0 and not((AverageReadLatencyMilliseconds[$what = 'mean']
            | ReadLatencyStdev[$what != 'mean']) &gt;= 0)
        or $side != 'Read' and WriteCount &gt; 0 and not((AverageWriteLatencyMilliseconds[$what = 'mean']
            | WriteLatencyStdev[$what != 'mean']) &gt;= 0)])"/>
  </func:function>

  <!-- The mean latency of some Thread/Target elements. `side` is Total, Read or Write. -->
  <func:function name="r:mean-latency">
    <xsl:param name="rows"/>
    <xsl:param name="side" select="'Total'"/>
    <xsl:variable name="counts"
        select="$rows/ReadCount[$side != 'Write'] | $rows/WriteCount[$side != 'Read']"/>
    <xsl:variable name="totals">
      <xsl:for-each select="$counts">
        <xsl:variable name="mean" select="concat('Average', substring-before(name(), 'Count'),
            'LatencyMilliseconds')"/>
        <ms><xsl:value-of select="f:fixed(. * sum(../*[name() = $mean][. &gt; 0]), 3)"/></ms>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="f:ratio(sum(exsl:node-set($totals)/ms), sum($counts))"/>
  </func:function>

  <!-- What the latency of some Load elements is: response time, from when an I/O was due; service
       time, from when it was issued; or mixed. -->
  <func:function name="r:basis">
    <xsl:param name="loads"/>
    <func:result select="f:if($loads/@OpenLoop = 'true',
        f:if($loads[not(@OpenLoop = 'true')], 'mixed', 'response'), 'service')"/>
  </func:function>

  <!-- What people call each of some points, curves or axes. Release 1.0 stored only a Label. -->
  <func:function name="r:title">
    <xsl:param name="nodes"/>
    <func:result select="$nodes/@Title | $nodes[not(@Title)]/@Label"/>
  </func:function>

  <func:function name="r:x-title">
    <xsl:param name="point"/>
    <func:result select="$point/@XTitle | $point[not(@XTitle)]/@XLabel"/>
  </func:function>

  <!-- Which run a Summary is: "time span 2, depth 8, round 3". Empty if it is the only one. -->
  <func:function name="r:run-label">
    <xsl:param name="summary"/>
    <xsl:variable name="text">
      <xsl:if test="$r:many-spans">
        <xsl:value-of select="concat(', ', f:if(string(r:span($summary/@Span)/@Name),
                $summary/@Name, concat('time span ', $summary/@Span)))"/>
      </xsl:if>
      <xsl:variable name="label" select="f:if($f:for-people, r:title(r:point($summary)), r:point($summary)/@Label)"/>
      <xsl:value-of select="f:if($label, concat(', ', $label))"/>
      <xsl:for-each select="$summary/Setting[not($label)]">
        <xsl:value-of select="concat(', ', @Key, ' ', @Value)"/>
      </xsl:for-each>
      <xsl:if test="$summary/@Round &gt; 1 or r:find('r:experiment', $summary/@Span)/@Rounds &gt; 1">
        <xsl:value-of select="concat(', round ', $summary/@Round)"/>
      </xsl:if>
    </xsl:variable>
    <func:result select="substring($text, 3)"/>
  </func:function>

  <!-- What the runs with the longest outages say of them: a `note` for each, the worst first. -->
  <func:function name="r:outage-notes">
    <xsl:param name="chosen"/>
    <xsl:variable name="most" select="5"/>
    <xsl:variable name="notes">
      <xsl:for-each select="$chosen/OutageNote">
        <xsl:sort select="@Seconds" data-type="number" order="descending"/>
        <xsl:if test="position() &lt;= $most">
          <xsl:variable name="label" select="r:run-label(..)"/>
          <note>
            <xsl:value-of select="concat(f:if($label, concat('In ', $label, ': ')), normalize-space(),
                f:if(position() = $most and last() &gt; $most,
                    concat(' Shorter outages came in ', f:plural(last() - $most, 'other run'), '.')))"/>
          </note>
        </xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="exsl:node-set($notes)/note"/>
  </func:function>

  <!-- Whether an Experiment, or a run outside any, went on after errors that no limit allows. -->
  <func:function name="r:has-unlimited-errors">
    <xsl:param name="subject"/>
    <func:result select="$subject/@UnlimitedErrors = 'true'
        or $subject[@End = 'complete']/OutageNote/@Errors &gt; 0"/>
  </func:function>

  <!-- Why a run did not end as planned, in a sentence or two. Empty if it did. -->
  <func:function name="r:ending">
    <xsl:param name="summary"/>
    <xsl:variable name="end" select="string($summary/@End)"/>
    <xsl:variable name="why" select="normalize-space($summary/Failure)"/>
    <func:result select="f:if($end != 'complete', concat(
            'The run ', f:if($summary/@Provisional, 'was cut short, and last saved',
                concat(f:if($end = 'interrupted', 'was '), $end)),
            f:if($summary/@Seconds &gt; 0, concat(' after ', f:time($summary/@Seconds * 1000)),
            ' before anything was measured'),
         f:if($why, concat(': ', $why)), f:if(substring($why, string-length($why)) != '.', '.')))"/>
  </func:function>
</xsl:stylesheet>
