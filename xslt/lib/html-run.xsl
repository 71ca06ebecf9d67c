<?xml version="1.0" encoding="UTF-8"?>
<!-- The charts of one run, and the tables that are folded away beneath them. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math str f r x">

  <!-- As many as there are colours. -->
  <xsl:variable name="most-lines" select="8"/>

  <xsl:template match="Summary" mode="charts">
    <xsl:variable name="drawn">
      <xsl:if test="$windows"><xsl:call-template name="windows-load"/></xsl:if>
    </xsl:variable>
    <xsl:variable name="loads" select="Load[not($windows)] | exsl:node-set($drawn)/Load"/>
    <!-- A line for each target, or if there is only one, for each operation. -->
    <xsl:variable name="series" select="$loads[position() &lt;= $most-lines]
                                        /Series[@Op = 'total' or not($loads[2])]"/>
    <xsl:variable name="curves" select="$loads/Curve[not($loads[2]) and (@Op != 'total' or not(../Curve/@Op = 'read'))
                                        or $loads[2] and @Op != 'read' and @Op != 'write']"/>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="class" select="'card'"/>
      <xsl:with-param name="charts">
        <xsl:call-template name="time-plots">
          <xsl:with-param name="series" select="$series"/>
          <xsl:with-param name="cut" select="count($loads) &gt; $most-lines"/>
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
    <xsl:if test="@Seconds &gt; 0 and not($series and $curves)">
      <p class="aside">
        <xsl:value-of select="concat(
            f:if(not(r:run(.)/Latency), 'Latency percentiles were not measured: add -L for them. '),
            f:if(not($series) and $windows, 'There is no time series: add -D for one.'))"/>
      </p>
    </xsl:if>
  </xsl:template>

  <!-- The attributes of the line for a Series or Curve. An operation keeps its colour in every chart. -->
  <xsl:template name="line-style">
    <xsl:variable name="by-target" select="../../Load[2]"/>
    <xsl:variable name="colour" select="f:if(@Op = 'total', f:if(../*/@Op = 'read', 0, 1),
                                        string-length(substring-before('.rwft', substring(@Op, 1, 1))))"/>
    <xsl:attribute name="id"><xsl:value-of select="concat(../@Name, '.', @Op)"/></xsl:attribute>
    <xsl:attribute name="class"><xsl:value-of select="concat('s', f:if($by-target, position(), $colour))"/></xsl:attribute>
    <xsl:attribute name="label">
      <xsl:value-of select="f:if($by-target, concat(r:target-label(..), f:if(@Op != 'total', concat(' ', @Op))),
                                 f:if(@Op = 'total', f:if(../*/@Op = 'read', 'both', 'I/O'), @Op))"/>
    </xsl:attribute>
  </xsl:template>

  <xsl:template name="time-plots">
    <xsl:param name="series"/>
    <xsl:param name="cut"/>
    <xsl:variable name="devices" select="Storage/Device[not(@Below)]/Activity/QueueLengthSeries"/>
    <xsl:variable name="ends" select="str:tokenize(Storage/SampleMilliseconds)"/>
    <xsl:variable name="seconds" select="number(@Seconds)"/>
    <xsl:variable name="axis">
      <xsl:call-template name="linear-axis">
        <xsl:with-param name="most" select="$seconds"/>
        <xsl:with-param name="kind" select="'seconds'"/>
        <xsl:with-param name="tight" select="true()"/>
        <xsl:with-param name="steps" select="8"/>
      </xsl:call-template>
    </xsl:variable>
    <plot id="iops-over-time" title="IOPS" unit="count"
          note="{f:if($cut, concat('the first ', $most-lines, ' targets'), 'over the measured time')}">
      <xsl:copy-of select="$axis"/>
      <xsl:apply-templates select="$series" mode="line">
        <xsl:with-param name="list" select="'Iops'"/>
        <xsl:with-param name="seconds" select="$seconds"/>
      </xsl:apply-templates>
    </plot>
    <plot id="latency-over-time" title="Mean latency" unit="ms" scale="either" class="short" no-legend=""
          note="{f:if(Load/@OpenLoop = 'true', 'from the time each I/O was due')}">
      <xsl:copy-of select="$axis"/>
      <xsl:apply-templates select="$series" mode="line">
        <xsl:with-param name="list" select="'Mean'"/>
        <xsl:with-param name="seconds" select="$seconds"/>
      </xsl:apply-templates>
    </plot>
    <plot id="queue-over-time" title="Device queue" unit="count" class="short"
          note="requests in flight at {f:if($devices[2], 'each device', $devices/../../@Name)}, from any process">
      <xsl:copy-of select="$axis"/>
      <xsl:for-each select="$devices[position() &lt;= $most-lines]">
        <series id="device" label="{../../@Name}" class="s{position() * (last() &gt; 1)}">
          <xsl:for-each select="str:tokenize(.)">
            <xsl:variable name="at" select="position()"/>
            <xsl:copy-of select="x:interval(sum($ends[$at - 1]) div 1000, sum($ends[$at]) div 1000, $seconds, .)"/>
          </xsl:for-each>
        </series>
      </xsl:for-each>
    </plot>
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
    <xsl:variable name="width" select="@IntervalMilliseconds div 1000"/>
    <!-- The latency of reads and writes together lies between the two, and would only hide them. -->
    <xsl:if test="$list = 'Iops' or @Op != 'total' or ../../Load[2] or not(../Series/@Op = 'read')">
      <series>
        <xsl:call-template name="line-style"/>
        <xsl:for-each select="str:tokenize(@*[name() = $list])">
          <xsl:copy-of select="x:interval((position() - 1) * $width, position() * $width, $seconds,
                                          self::*[$list = 'Iops' or . &gt; 0])"/>
        </xsl:for-each>
      </series>
    </xsl:if>
  </xsl:template>

  <xsl:template name="percentile-plot">
    <xsl:param name="curves"/>
    <xsl:variable name="nines" select="f:max(math:max(str:tokenize(f:join($curves/@Nines, ' '))), 1)"/>
    <plot id="percentiles" title="Latency by percentile" unit="ms" scale="log"
          note="log scale, as far as the samples reach" x-title="share of I/Os at least this fast">
      <axis from="0" to="{$nines}">
        <tick at="0" label="min"/>
        <xsl:if test="$nines &lt; 4.5"><tick at="{f:log10(2)}" label="50%"/></xsl:if>
        <xsl:for-each select="str:tokenize('90 99 99.9 99.99 99.999 6-nines 7-nines 8-nines 9-nines')
                              [position() &lt; $nines + 0.01]">
          <tick at="{position()}" label="{.}{f:if(f:is-number(.), '%')}"/>
        </xsl:for-each>
      </axis>
      <xsl:for-each select="$curves">
        <xsl:variable name="percent" select="str:tokenize(@Percent)"/>
        <xsl:variable name="places" select="str:tokenize(@Nines)"/>
        <series>
          <xsl:call-template name="line-style"/>
          <xsl:for-each select="str:tokenize(@Milliseconds)">
            <xsl:variable name="at" select="position()"/>
            <p x="{sum($places[$at])}" y="{.}" label="{f:if($percent[$at] = 0, 'min', concat('p', $percent[$at]))}"/>
          </xsl:for-each>
        </series>
      </xsl:for-each>
    </plot>
  </xsl:template>

  <!-- A Windows result's series and percentiles, for all targets together, in the form of our Load. -->
  <xsl:template name="windows-load">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="run" select="r:run(.)"/>
    <xsl:variable name="mixed" select="r:value(., 'read.ios') &gt; 0 and r:value(., 'write.ios') &gt; 0"/>
    <Load Name="all">
      <xsl:for-each select="$sides[$mixed or @op = 'total']">
        <xsl:variable name="word" select="string(@word)"/>
        <xsl:if test="$run/Iops/Bucket">
          <xsl:call-template name="windows-series">
            <xsl:with-param name="buckets" select="$run/Iops/Bucket"/>
          </xsl:call-template>
        </xsl:if>
        <xsl:variable name="values" select="r:supported($run/Latency/Bucket[Percentile &lt; 100],
            r:value($summary, concat(@prefix, 'ios')))/*[name() = concat($word, 'Milliseconds')]"/>
        <xsl:if test="$values">
          <Curve Op="{@op}" Percent="{f:join($values/../Percentile, ' ')}" Milliseconds="{f:join($values, ' ')}">
            <xsl:attribute name="Nines">
              <xsl:for-each select="$values">
                <xsl:value-of select="concat(f:fixed(f:max(2 - f:log10(100 - ../Percentile), 0), 4), ' ')"/>
              </xsl:for-each>
            </xsl:attribute>
          </Curve>
        </xsl:if>
      </xsl:for-each>
    </Load>
  </xsl:template>

  <!-- Merges neighbouring buckets into at most 200. The context is one of $sides. -->
  <xsl:template name="windows-series">
    <xsl:param name="buckets"/>
    <xsl:variable name="word" select="string(@word)"/>
    <xsl:variable name="size" select="ceiling(count($buckets) div 200)"/>
    <xsl:variable name="merged">
      <xsl:call-template name="merge-buckets">
        <xsl:with-param name="buckets" select="$buckets"/>
        <xsl:with-param name="size" select="$size"/>
        <xsl:with-param name="word" select="$word"/>
      </xsl:call-template>
    </xsl:variable>
    <Series Op="{@op}" IntervalMilliseconds="{$size * $buckets/@SampleMillisecond}"
            Iops="{f:join(exsl:node-set($merged)/*/@iops, ' ')}"
            Mean="{f:join(exsl:node-set($merged)/*/@mean, ' ')}"/>
  </xsl:template>

  <!-- By halves, since picking each group out of a long list would take quadratic time. -->
  <xsl:template name="merge-buckets">
    <xsl:param name="buckets"/>
    <xsl:param name="size"/>
    <xsl:param name="word"/>
    <xsl:variable name="half" select="$size * ceiling(count($buckets) div $size div 2)"/>
    <xsl:choose>
      <xsl:when test="count($buckets) &gt; $size">
        <xsl:call-template name="merge-buckets">
          <xsl:with-param name="buckets" select="$buckets[position() &lt;= $half]"/>
          <xsl:with-param name="size" select="$size"/>
          <xsl:with-param name="word" select="$word"/>
        </xsl:call-template>
        <xsl:call-template name="merge-buckets">
          <xsl:with-param name="buckets" select="$buckets[position() &gt; $half]"/>
          <xsl:with-param name="size" select="$size"/>
          <xsl:with-param name="word" select="$word"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="rates" select="sum($buckets/@*[name() = $word])"/>
        <xsl:variable name="weighted">
          <xsl:for-each select="$buckets">
            <xsl:value-of select="concat(@Read * @ReadAvgLatencyMilliseconds * ($word != 'Write')
                                         + @Write * @WriteAvgLatencyMilliseconds * ($word != 'Read'), ' ')"/>
          </xsl:for-each>
        </xsl:variable>
        <bucket iops="{$rates div count($buckets)}"
                mean="{f:ratio(sum(str:tokenize($weighted)[. &gt; 0]), $rates)}"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- Folded away -->

  <xsl:template match="Summary" mode="folds">
    <xsl:param name="of" select="''"/>
    <xsl:variable name="run" select="r:run(.)"/>
    <xsl:if test="Metric[r:measure(@Name) = 'max']">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Percentiles'"/>
        <xsl:with-param name="hint" select="$of"/>
        <xsl:with-param name="body"><xsl:call-template name="percentiles-table"/></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="$run/Thread">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Threads'"/>
        <xsl:with-param name="hint" select="f:or($of, f:plural($run/ThreadCount, 'thread'))"/>
        <xsl:with-param name="body"><xsl:call-template name="threads-table"/></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="$run/CpuUtilization/CPU">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'CPU per core'"/>
        <xsl:with-param name="hint" select="f:or($of, concat(r:shown(., 'cpu'), ' on average'))"/>
        <xsl:with-param name="body"><xsl:apply-templates select="$run/CpuUtilization" mode="page"/></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="@Backend">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Back end and counters'"/>
        <xsl:with-param name="hint" select="f:or($of, @Backend)"/>
        <xsl:with-param name="body"><facts><xsl:apply-templates select=". | Counters" mode="facts"/></facts></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:template name="percentiles-table">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="prefixes">
      <xsl:for-each select="Load[position() &lt;= $most-lines]">
        <xsl:variable name="load" select="."/>
        <xsl:for-each select="$operations">
          <xsl:variable name="label" select="concat(f:if($summary/Load[2], concat(r:target-label($load), ' ')), .)"/>
          <prefix label="{$label}"><xsl:value-of select="concat($load/@Name, '.', ., '.')"/></prefix>
          <xsl:if test="$load/@OpenLoop = 'true'">
            <prefix label="{$label}, service"><xsl:value-of select="concat($load/@Name, '.', ., '.service.')"/></prefix>
          </xsl:if>
        </xsl:for-each>
      </xsl:for-each>
      <xsl:if test="Load[2] or r:value(., 'read.max') and r:value(., 'write.max')"><prefix label="all"/></xsl:if>
    </xsl:variable>
    <xsl:variable name="columns" select="exsl:node-set($prefixes)/prefix[r:value($summary, concat(., 'mean'))]"/>
    <table>
      <row><cell left=""/><xsl:for-each select="$columns"><cell><xsl:value-of select="@label"/></cell></xsl:for-each></row>
      <xsl:for-each select="str:tokenize('mean min p50 p90 p95 p99 p99.9 p99.99 p99.999 p99.9999 p99.99999
                                          p99.999999 p99.9999999 max')">
        <xsl:variable name="measure" select="string()"/>
        <xsl:if test="$columns[r:value($summary, concat(., $measure))]">
          <row>
            <cell left=""><xsl:value-of select="."/></cell>
            <xsl:for-each select="$columns">
              <cell><xsl:value-of select="f:time(r:value($summary, concat(., $measure)))"/></cell>
            </xsl:for-each>
          </row>
        </xsl:if>
      </xsl:for-each>
    </table>
    <p class="aside">A percentile is left out where too few I/Os were made to know it.</p>
  </xsl:template>

  <xsl:template name="threads-table">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="rows" select="r:run(.)/Thread/Target"/>
    <xsl:variable name="timed" select="boolean(r:run(.)/Latency)"/>
    <xsl:variable name="most" select="math:max($rows/IOCount)"/>
    <table omitted="{count($rows[position() &gt; $most-rows])}">
      <row>
        <cell>Thread</cell><cell left="">Target</cell><cell>IOPS</cell><cell>Throughput</cell>
        <xsl:if test="$timed"><cell>Mean latency</cell></xsl:if>
        <xsl:if test="Worker"><cell>CPU</cell><cell>Busy</cell></xsl:if>
      </row>
      <xsl:for-each select="$rows[position() &lt;= $most-rows]">
        <row>
          <cell><xsl:value-of select="../Id"/></cell>
          <cell left=""><xsl:value-of select="Path"/></cell>
          <cell share="{round(100 * f:ratio(IOCount, $most))}">
            <xsl:value-of select="f:figure(f:ratio(IOCount, $summary/@Seconds))"/>
          </cell>
          <cell><xsl:value-of select="f:bandwidth(f:ratio(BytesCount div 1048576, $summary/@Seconds))"/></cell>
          <xsl:if test="$timed">
            <cell><xsl:value-of select="f:if(IOCount &gt; 0, f:time(r:mean-latency(.)), $none)"/></cell>
          </xsl:if>
          <xsl:for-each select="$summary/Worker[@Id = current()/../Id][1]">
            <cell><xsl:value-of select="f:or(@Cpu, 'any')"/></cell>
            <cell><xsl:value-of select="r:show(@BusyPercent, 'percent')"/></cell>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <xsl:template match="CpuUtilization" mode="page">
    <p class="legend"><span class="s1"><i class="spot"/>user</span><span class="s2"><i class="spot"/>kernel</span></p>
    <div class="cores">
      <xsl:for-each select="CPU">
        <div>
          <span>CPU <xsl:value-of select="f:if($windows and Group &gt; 0, concat(Group, ':', Id), 64 * sum(Group) + Id)"/></span>
          <i style="--u:{sum(UserPercent)}%;--k:{sum(UsagePercent)}%"/>
          <b><xsl:value-of select="concat(round(UsagePercent), '%')"/></b>
        </div>
      </xsl:for-each>
    </div>
  </xsl:template>
</xsl:stylesheet>
