<?xml version="1.0" encoding="UTF-8"?>
<!-- The charts of one run. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set str f r x">

  <xsl:include href="html-targets.xsl"/>

  <!-- As many as there are colours. -->
  <xsl:variable name="most-lines" select="8"/>

  <xsl:template match="Summary" mode="charts">
    <xsl:variable name="of-scenarios" select="Load[@Scenarios]"/>
    <xsl:variable name="several" select="Load[2] and not(@Run)"/>
    <xsl:apply-templates select="self::*[count($of-scenarios) = 1]" mode="scenario-charts"/>
    <xsl:apply-templates select="self::*[not($several or $of-scenarios)]" mode="block-charts"/>
    <xsl:if test="$several">
      <xsl:call-template name="x:target-panels">
        <xsl:with-param name="loads" select="Load[not(@Scenarios) or $of-scenarios[2]]"/>
      </xsl:call-template>
      <xsl:call-template name="chart-card">
        <xsl:with-param name="class" select="'card'"/>
        <xsl:with-param name="charts"><xsl:call-template name="queue-plot"/></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:variable name="wanting" select="concat(
        f:if(not(r:run(.)/Latency or Load/Curve), f:if($of-scenarios,
            'Latency was not measured: set MeasureLatency for it. ',
            'Latency percentiles were not measured: add -L for them. ')),
        f:if(@Run and not(r:run(.)/Iops/Bucket), 'There is no time series: add -D for one. '),
        f:if(@Run and Load[2], 'The charts of a Windows result are of all its targets together.'))"/>
    <xsl:if test="@Seconds &gt; 0 and $wanting">
      <p class="aside"><xsl:value-of select="$wanting"/></p>
    </xsl:if>
  </xsl:template>

  <!-- A lone target, or all those of a Windows result together. -->
  <xsl:template match="Summary" mode="block-charts">
    <xsl:variable name="drawn">
      <xsl:if test="@Run"><xsl:call-template name="windows-load"/></xsl:if>
    </xsl:variable>
    <xsl:variable name="load" select="self::*[not(@Run)]/Load | exsl:node-set($drawn)/Load"/>
    <xsl:variable name="lines" select="$load/Series[x:is-drawn(., current())]"/>
    <xsl:variable name="curves" select="$load/Curve[@Op != 'total' or not(x:is-split(..))]"/>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="class" select="'card'"/>
      <xsl:with-param name="charts">
        <xsl:call-template name="time-plots">
          <xsl:with-param name="series" select="$lines[position() &lt;= $most-lines]"/>
          <xsl:with-param name="cut" select="count($lines) &gt; $most-lines"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="charts">
        <xsl:call-template name="percentile-plot">
          <xsl:with-param name="curves" select="$curves[position() &lt;= $most-lines]"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <!-- Whether a Load has lines for reads and for writes, beside the one for their total. -->
  <func:function name="x:is-split">
    <xsl:param name="load"/>
    <func:result select="($load/Series | $load/Curve)/@Op = $r:known-operations[@transfer]"/>
  </func:function>

  <!-- There is a line for each operation, and one for the total unless nothing was read or
       written. -->
  <func:function name="x:is-drawn">
    <xsl:param name="series"/>
    <xsl:param name="summary"/>
    <xsl:variable name="prefix" select="concat($series/../@Name, '.')"/>
    <xsl:variable name="instead" select="$series/../Series[@Op != 'total']/@Op
        [. = r:lead-operation($summary, $prefix)]"/>
    <xsl:choose>
      <xsl:when test="$series/@Op = 'total'">
        <func:result select="not($instead or r:lead-operation($summary[not(Load/@Scenarios)]))"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="r:known($series/@Op)/@transfer or r:did($summary, $prefix, $series/@Op)"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- An operation keeps its colour in every chart. Those without one of their own take, in turn,
       the colours that the target's other lines leave. -->
  <func:function name="x:colour">
    <xsl:param name="line"/>
    <xsl:variable name="all" select="set:distinct(($line/../Series | $line/../Curve)/@Op)"/>
    <xsl:variable name="of-total" select="number(not(x:is-split($line/..)))"/>
    <xsl:variable name="free"
        select="translate('12345678', concat($of-total, f:join(r:known($all)/@colour, '')), '')"/>
    <xsl:variable name="turn" select="count(set:leading($all, $all[. = $line/@Op])
        [. != 'total' and not(r:known(.))]) mod string-length($free)"/>
    <func:result select="f:if($line/@Op = 'total', $of-total,
        f:or(r:known($line/@Op)/@colour, substring($free, $turn + 1, 1)))"/>
  </func:function>

  <!-- The attributes of the line for a Series or Curve. -->
  <xsl:template name="line-style">
    <xsl:attribute name="id"><xsl:value-of select="concat(../@Name, '.', @Op)"/></xsl:attribute>
    <xsl:attribute name="class">
      <xsl:value-of select="concat('s', x:colour(.), f:if(@Op = 'write', ' dashed'))"/>
    </xsl:attribute>
    <xsl:attribute name="label">
      <xsl:value-of select="f:if(@Op = 'total', f:if(x:is-split(..), 'both', 'I/O'), @Op)"/>
    </xsl:attribute>
  </xsl:template>

  <xsl:template name="time-plots">
    <xsl:param name="series"/>
    <xsl:param name="cut"/>
    <xsl:variable name="seconds" select="number(@Seconds)"/>
    <xsl:variable name="axis"><xsl:call-template name="time-axis"/></xsl:variable>
    <plot id="iops-over-time" title="IOPS" unit="count" x-title="time into the run"
        note="requests a second{f:if($cut, concat('; the first ', $most-lines, ' lines'))}">
      <xsl:copy-of select="$axis"/>
      <xsl:apply-templates select="$series" mode="line">
        <xsl:with-param name="list" select="'Iops'"/>
        <xsl:with-param name="seconds" select="$seconds"/>
      </xsl:apply-templates>
    </plot>
    <plot id="latency-over-time" title="Mean latency" unit="ms" scale="either" class="short"
        x-title="time into the run"
        note="{x:meaning('mean')}{f:if(Load/@OpenLoop = 'true', ', from when it was due')}">
      <xsl:copy-of select="$axis"/>
      <xsl:apply-templates select="$series" mode="line">
        <xsl:with-param name="list" select="'Mean'"/>
        <xsl:with-param name="seconds" select="$seconds"/>
      </xsl:apply-templates>
    </plot>
    <xsl:call-template name="queue-plot"/>
  </xsl:template>

  <xsl:template name="time-axis">
    <xsl:call-template name="linear-axis">
      <xsl:with-param name="most" select="number(@Seconds)"/>
      <xsl:with-param name="kind" select="'seconds'"/>
      <xsl:with-param name="tight" select="true()"/>
      <xsl:with-param name="steps" select="8"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="queue-plot">
    <xsl:variable name="devices" select="Storage/Device[not(@Below)]/Activity/QueueLengthSeries"/>
    <xsl:variable name="ends" select="str:tokenize(Storage/SampleMilliseconds)"/>
    <xsl:variable name="seconds" select="number(@Seconds)"/>
    <xsl:variable name="axis"><xsl:call-template name="time-axis"/></xsl:variable>
    <!-- In grey, since a device is neither a target nor an operation. -->
    <xsl:for-each select="$devices[position() &lt;= $most-lines]">
      <plot id="queue-over-time" title="Device queue" unit="count" class="short"
          x-title="time into the run" note="requests under way at {../../@Name}, from any program">
        <xsl:copy-of select="$axis"/>
        <series id="device" label="{../../@Name}" class="s0">
          <xsl:for-each select="str:tokenize(.)">
            <xsl:variable name="at" select="position()"/>
            <xsl:copy-of select="x:interval(sum($ends[$at - 1]) div 1000, sum($ends[$at]) div 1000,
                $seconds, .)"/>
          </xsl:for-each>
        </series>
      </plot>
    </xsl:for-each>
  </xsl:template>

  <!-- A value drawn in the middle of the interval that it covers. -->
  <func:function name="x:interval">
    <xsl:param name="start"/>
    <xsl:param name="end"/>
    <xsl:param name="seconds"/>
    <xsl:param name="value"/>
    <func:result>
      <xsl:if test="$start &lt; $seconds">
        <p x="{($start + f:min($end, $seconds)) div 2}" y="{$value}"
            label="{format-number($start, '#,##0.###')} to {format-number($end, '#,##0.###')} s"/>
      </xsl:if>
    </func:result>
  </func:function>

  <xsl:template match="Series" mode="line">
    <xsl:param name="list"/>
    <xsl:param name="seconds"/>
    <!-- The latency of reads and writes together lies between the two, and would only hide
         them. -->
    <xsl:if test="$list = 'Iops' or @Op != 'total' or not(x:is-split(..))">
      <series>
        <xsl:call-template name="line-style"/>
        <xsl:apply-templates select="." mode="points">
          <xsl:with-param name="list" select="$list"/>
          <xsl:with-param name="seconds" select="$seconds"/>
        </xsl:apply-templates>
      </series>
    </xsl:if>
  </xsl:template>

  <!-- An interval in which nothing completed has no latency. -->
  <xsl:template match="Series" mode="points">
    <xsl:param name="list"/>
    <xsl:param name="seconds"/>
    <xsl:variable name="width" select="@IntervalMilliseconds div 1000"/>
    <xsl:for-each select="str:tokenize(@*[name() = $list])">
      <xsl:copy-of select="x:interval((position() - 1) * $width, position() * $width, $seconds,
          self::*[$list != 'Mean' or . &gt; 0])"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="percentile-plot">
    <xsl:param name="curves"/>
    <plot id="percentiles" title="Latency by percentile" unit="ms" scale="log"
        note="the slowest requests are on the right" x-title="share of requests at least this fast">
      <xsl:call-template name="percentile-axis">
        <xsl:with-param name="curves" select="$curves"/>
      </xsl:call-template>
      <xsl:for-each select="$curves">
        <series>
          <xsl:call-template name="line-style"/>
          <xsl:apply-templates select="." mode="points"/>
        </series>
      </xsl:for-each>
    </plot>
  </xsl:template>

  <xsl:template name="percentile-axis">
    <xsl:param name="curves"/>
    <xsl:variable name="nines"
        select="f:max(math:max(str:tokenize(f:join($curves/@Nines, ' '))), 1)"/>
    <axis from="0" to="{$nines}">
      <tick at="0" label="fastest"/>
      <xsl:if test="$nines &lt; 4.5"><tick at="{f:log10(2)}" label="50%"/></xsl:if>
      <xsl:for-each
          select="str:tokenize('90 99 99.9 99.99 99.999 99.9999 99.99999 99.999999 99.9999999')
              [position() &lt; $nines + 0.01]">
        <tick at="{position()}" label="{.}%"/>
      </xsl:for-each>
    </axis>
  </xsl:template>

  <xsl:template match="Curve" mode="points">
    <xsl:variable name="percent" select="str:tokenize(@Percent)"/>
    <xsl:variable name="places" select="str:tokenize(@Nines)"/>
    <xsl:for-each select="str:tokenize(@Milliseconds)">
      <xsl:variable name="at" select="position()"/>
      <p x="{sum($places[$at])}" y="{.}"
          label="{f:if($percent[$at] = 0, 'the fastest', concat($percent[$at], '% took at most'))}"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
