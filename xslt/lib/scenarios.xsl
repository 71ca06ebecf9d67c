<?xml version="1.0" encoding="UTF-8"?>
<!-- Targets with Scenarios: their figures, and those figures in words. Such a target's Load has the
     attribute Scenarios. Comes with parts.xsl.

     A `holder` is a Summary or one of its Rank elements. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set str f r">

  <func:function name="r:is-scenario">
    <xsl:param name="load"/>
    <xsl:param name="name"/>
    <func:result select="contains(concat(' ', $load/@Scenarios, ' '), concat(' ', $name, ' '))"/>
  </func:function>

  <!-- The operations that a target's scenarios issued, as op elements. -->
  <func:function name="r:file-operations">
    <xsl:param name="load"/>
    <func:result select="r:operations($load/.., concat($load/@Name, '.'))
        [not(r:is-scenario($load, .))]
        [r:value($load/.., concat($load/@Name, '.', ., '.count')) &gt; 0
            or r:value($load/.., concat($load/@Name, '.', ., '.errors')) &gt; 0]"/>
  </func:function>

  <!-- The scenarios of some Load elements of one run together, as an element with these attributes:
         count, rate     how many were completed, and how many a second
         bytes, mibps    what they moved, with a Copy counted once; the metric mibps counts it twice
         window          the seconds that those rates are taken over
         starved         how many found no file to pick
         mean, p50, p99, max, seconds    the metrics; empty where there is none for just these targets
         each            the ms for a scenario: the mean, or if the threads ran one side by side,
                         the time until all were done
         lead            what matters most: "copied", the "time" of one scenario, or the "rate" -->
  <func:function name="r:scenario-figures">
    <xsl:param name="holder"/>
    <xsl:param name="loads" select="$holder/ancestor-or-self::Summary/Load[@Scenarios]"/>
    <xsl:variable name="amounts">
      <xsl:for-each select="$loads">
        <xsl:variable name="prefix" select="concat(@Name, '.')"/>
        <count><xsl:value-of select="f:or(r:value($holder, concat($prefix, 'count')), 0)"/></count>
        <xsl:for-each select="r:metrics-like($holder, $prefix)[starts-with(@Name, $prefix)]
            [substring-after(substring-after(@Name, '.'), '.') = 'bytes']
            [r:is-scenario(current(), substring-before(substring-after(@Name, '.'), '.'))]">
          <bytes><xsl:value-of select="@Value"/></bytes>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="count" select="sum(exsl:node-set($amounts)/count)"/>
    <xsl:variable name="bytes" select="sum(exsl:node-set($amounts)/bytes)"/>
    <xsl:variable name="lone" select="$loads[last() = 1]"/>
    <xsl:variable name="window"
        select="f:or($lone[$holder/self::Summary]/@Seconds, $holder/@Seconds)"/>
    <xsl:variable name="prefix" select="f:if($lone, concat($lone/@Name, '.'))"/>
    <xsl:variable name="timed" select="$holder[$lone or count($loads) = count($loads[1]/../Load)]"/>
    <xsl:variable name="rate" select="r:value($timed, concat($prefix, 'ops'))"/>
    <xsl:variable name="mean" select="r:value($timed, concat($prefix, 'mean'))"/>
    <xsl:variable name="seconds" select="r:value($timed, concat($prefix, 'seconds'))"/>
    <xsl:variable name="once" select="$seconds and not($loads[not(@Once = 'true')])"/>
    <!-- Nobody counts a scenario that moves this much, or takes this long, by the second. -->
    <xsl:variable name="long" select="$count &gt; 0
        and ($once or $mean and ($bytes &gt;= $count * 16777216 or $mean &gt;= 1000))
        and not($loads[contains(@Scenarios, ' ') or @Scenarios != $loads[1]/@Scenarios])"/>
    <xsl:variable name="figures">
      <figures count="{f:integer($count)}" rate="{f:or($rate, f:fixed(f:ratio($count, $window), 6))}"
          bytes="{f:integer($bytes)}" mibps="{f:fixed(f:ratio($bytes div 1048576, $window), 6)}"
          window="{$window}" starved="{f:integer(sum($loads[$holder/self::Summary]/@Starved))}"
          mean="{$mean}" p50="{r:value($timed, concat($prefix, 'p50'))}"
          p99="{r:value($timed, concat($prefix, 'p99'))}"
          max="{r:value($timed, concat($prefix, 'max'))}"
          seconds="{$seconds}" each="{f:if($once, f:fixed($seconds * 1000, 6), $mean)}"
          once="{$once}"
          lead="{f:if($bytes &gt; 0 and not($loads[not(@Copies = 'true')]), 'copied',
              f:if($long, 'time', 'rate'))}"/>
    </xsl:variable>
    <func:result select="exsl:node-set($figures)/figures"/>
  </func:function>

  <!-- What a run's scenarios came to, in part of a sentence. -->
  <func:function name="r:scenario-lead">
    <xsl:param name="summary"/>
    <xsl:param name="all" select="r:scenario-figures($summary)"/>
    <xsl:variable name="window" select="f:time($all/@window * 1000)"/>
    <xsl:choose>
      <xsl:when test="$all/@count = 0">
        <func:result select="concat('No scenario was completed in ', $window)"/>
      </xsl:when>
      <xsl:when test="$all/@lead = 'copied'">
        <func:result select="concat(f:bandwidth($all/@mibps), ' copied, ', f:bytes($all/@bytes),
            ' in ', $window)"/>
      </xsl:when>
      <xsl:when test="$all/@lead = 'time'">
        <func:result select="concat(f:time($all/@each), ' per ', $summary/Load/@Scenarios,
            f:if($all/@bytes &gt; 0, concat(', at ', f:bandwidth($all/@mibps))))"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="concat(f:figure($all/@rate), ' scenarios a second',
            f:if($all/@bytes &gt; 0, concat(' and ', f:bandwidth($all/@mibps))),
            r:scenario-latency($all))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="r:scenario-latency">
    <xsl:param name="all"/>
    <func:result select="concat(
        f:if(string($all/@mean), concat(', mean latency ', f:time($all/@mean))),
        f:if(string($all/@p99), concat(', p99 ', f:time($all/@p99))))"/>
  </func:function>

  <!-- A space and a sentence, if any scenario of these Load elements was starved. -->
  <func:function name="r:starved-sentence">
    <xsl:param name="loads"/>
    <xsl:variable name="sets" select="set:distinct($loads/@StarvedSet)"/>
    <func:result select="f:if($loads/@Starved &gt; 0, concat(' ',
        f:plural(sum($loads/@Starved), 'scenario'), ' found no file to pick',
        f:if($sets, concat(' (set ', f:some($sets, 3), ')')), ' and did not count.'))"/>
  </func:function>

  <!-- The whole result of a run that has scenarios, in a few sentences. -->
  <func:function name="r:scenario-headline">
    <xsl:param name="summary"/>
    <xsl:variable name="all" select="r:scenario-figures($summary)"/>
    <xsl:variable name="blocks" select="$summary/Load[not(@Scenarios)]"/>
    <!-- The passes begin with the warm-up, so they may have taken longer than the window. -->
    <xsl:variable name="said" select="$all/@lead = 'copied' and $all/@seconds &lt; 1.01 * $all/@window
        or $all/@lead = 'time' and $all/@once = 'true'"/>
    <func:result select="concat(r:scenario-lead($summary, $all), '.',
        f:if($all/@lead = 'copied' and $all/@count &gt; 1,
            concat(' ', f:figure($all/@rate), ' scenarios a second', r:scenario-latency($all), '.')),
        f:if($all/@lead = 'time' and $all/@count &gt; 1,
            f:if($said, concat(' That is until the last of ', f:count($all/@count), ' was done.'),
                concat(' The longest of ', f:count($all/@count), ' took ', f:time($all/@max), '.'))),
        f:if(string($all/@seconds) and not($said),
            concat(' The passes took ', f:time($all/@seconds * 1000), '.')),
        r:starved-sentence($summary/Load),
        f:if($blocks, concat(' Beside them, ', f:figure(r:block-rate($summary)), ' IOPS on ',
            f:plural(count($blocks), 'block target'), '.')))"/>
  </func:function>

  <!-- The reads, writes and trims a second of a run's targets that have no scenarios. -->
  <func:function name="r:block-rate">
    <xsl:param name="summary"/>
    <xsl:variable name="counts">
      <xsl:for-each select="$summary/Load[not(@Scenarios)]">
        <xsl:copy-of select="r:value(.., concat(@Name, '.count'))/.."/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="f:ratio(sum(exsl:node-set($counts)/Metric/@Value), $summary/@Seconds)"/>
  </func:function>

  <!-- Several runs, of which some have scenarios, in a sentence. A few whose rates say little are
       each given in their own terms. -->
  <func:function name="r:scenario-range">
    <xsl:param name="chosen"/>
    <xsl:variable name="own" select="$chosen[Load/@Scenarios]"/>
    <xsl:variable name="others" select="$chosen[Load and not(Load/@Scenarios)]"/>
    <xsl:variable name="tree">
      <xsl:for-each select="$own"><xsl:copy-of select="r:scenario-figures(.)"/></xsl:for-each>
    </xsl:variable>
    <xsl:variable name="all" select="exsl:node-set($tree)/figures"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="$all/@lead != 'rate' and not($own[5] or $others)">
          <xsl:for-each select="$own">
            <xsl:value-of select="concat(f:if(position() &gt; 1, '; '), r:run-label(.), ': ',
                r:scenario-lead(.))"/>
          </xsl:for-each>
        </xsl:when>
        <xsl:otherwise>
          <xsl:value-of select="concat(f:plural(count($chosen), 'time span'), ', ',
              r:span-of($all/@rate), ' scenarios a second',
              f:if($others, concat(' and ', r:span-of(r:value($others, 'ops')), ' IOPS')))"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="concat($text, '.', r:starved-sentence($own/Load))"/>
  </func:function>

  <!-- "from 10 to 20", or the only figure. -->
  <func:function name="r:span-of">
    <xsl:param name="values"/>
    <func:result select="concat(
        f:if($values[2], concat('from ', f:figure(math:min($values)), ' to ')),
        f:figure(math:max($values)))"/>
  </func:function>

  <!-- The run whose scenarios stand for an experiment's: the first of its first marked point, or of
       its only point. No node if there is no such point, or it has no scenarios. -->
  <func:function name="r:scenario-example">
    <xsl:param name="experiment"/>
    <xsl:variable name="point" select="$experiment/Point[@Mark or not(../Point[2])][1]"/>
    <func:result select="r:find('runs-of-point', concat($experiment/@Span, ' ', $point/@Id))
        [@End = 'complete'][Load/@Scenarios][1]"/>
  </func:function>

  <func:function name="r:example-title">
    <xsl:param name="summary"/>
    <xsl:variable name="label" select="r:run-label($summary)"/>
    <func:result select="f:if(r:find('runs-of-span', $summary/@Span)[2],
        concat('Scenarios of one run (', $label, ')'), 'Scenarios')"/>
  </func:function>
</xsl:stylesheet>
