<?xml version="1.0" encoding="UTF-8"?>
<!-- What the page shows of a run's targets with Scenarios: headline figures, charts and
     percentiles. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r x">

  <xsl:template match="Summary[Load/@Scenarios]" mode="tiles">
    <xsl:variable name="all" select="r:scenario-figures(.)"/>
    <xsl:variable name="lead" select="string($all/@lead)"/>
    <xsl:variable name="tree">
      <tile id="ops" title="Scenarios/s" unit="count" value="{$all/@rate[$lead != 'time']}"
          rank="{1 + 2 * ($lead = 'copied')}" meaning="{x:meaning('ops', 'scenario')}"/>
      <tile id="moved" title="{f:if($lead = 'copied', 'Copied', 'Throughput')}" unit="mibps"
          value="{$all/@mibps[../@bytes &gt; 0]}" rank="2" meaning="{x:meaning('mibps')}"/>
      <tile id="seconds" title="Done in" unit="seconds" rank="2" meaning="{x:meaning('seconds')}"
          value="{$all/@seconds[$lead != 'time' or ../@once = 'false']}"/>
      <tile id="each" title="Per {Load/@Scenarios}" unit="ms" value="{$all/@each[$lead = 'time']}"
          rank="0" meaning="how long one takes"/>
      <tile id="mean" title="Mean latency" unit="ms" rank="4" meaning="{x:meaning('mean', 'scenario')}"
          value="{$all/@mean[$lead != 'time' or ../@once = 'true']}"/>
      <tile id="p99" title="p99 latency" unit="ms" value="{$all/@p99}" rank="4"
          meaning="{x:meaning('p99', 'scenario')}"/>
      <tile id="max" title="Longest" unit="ms" rank="1" meaning="{x:meaning('max', 'scenario')}"
          value="{$all/@max[$lead = 'time' and ../@once = 'false']}"/>
      <tile id="cpu" title="CPU" unit="percent" value="{r:value(., 'cpu')}" rank="5"
          meaning="{x:meaning('cpu')}"/>
    </xsl:variable>
    <p class="over"><xsl:value-of select="concat(x:over(.), x:doubt(.))"/></p>
    <dl class="tiles{f:if(x:doubt(.), ' doubted')}">
      <xsl:for-each select="exsl:node-set($tree)/tile[string(@value)]">
        <xsl:sort select="@rank" data-type="number"/>
        <xsl:if test="position() &lt;= 5">
          <div>
            <xsl:call-template name="tile">
              <xsl:with-param name="title" select="@title"/>
              <xsl:with-param name="id" select="@id"/>
              <xsl:with-param name="shown" select="r:show(@value, @unit)"/>
              <xsl:with-param name="meaning" select="@meaning"/>
            </xsl:call-template>
          </div>
        </xsl:if>
      </xsl:for-each>
    </dl>
  </xsl:template>

  <!-- A bar for each of several runs. -->
  <xsl:template name="scenario-strips">
    <xsl:param name="chosen"/>
    <xsl:variable name="tree">
      <xsl:for-each select="$chosen">
        <run label="{r:run-name(.)}"><xsl:copy-of select="r:scenario-figures(.)/@*"/></run>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="all" select="exsl:node-set($tree)/run"/>
    <xsl:variable name="charts">
      <chart of="rate" title="Scenarios/s" unit="count" shown="{$all/@lead = 'rate'}"/>
      <chart of="each" title="Time per scenario" unit="ms" shown="{$all/@lead = 'time'}"/>
      <chart of="mibps" title="{f:if($all/@lead != 'copied', 'Throughput', 'Copied')}" unit="mibps"
          shown="{$all/@lead != 'rate'}"/>
      <chart of="seconds" title="Done in" unit="ms" scale="1000" shown="{$all/@lead = 'copied'}"/>
    </xsl:variable>
    <xsl:for-each select="exsl:node-set($charts)/chart[@shown = 'true']">
      <xsl:variable name="chart" select="."/>
      <strips id="spans:scenarios.{@of}" title="{@title}" unit="{@unit}" from-zero=""
          note="{x:meaning(f:if(@of = 'rate', 'ops', f:if(@of = 'each', 'mean', @of)), 'scenario')}">
        <xsl:for-each select="$all">
          <xsl:variable name="value" select="@*[name() = $chart/@of] * f:or($chart/@scale, 1)"/>
          <row class="s1" label="{@label}" value="{f:if(f:is-number($value), f:fixed($value, 6))}"
              instead="{$none}"/>
        </xsl:for-each>
      </strips>
    </xsl:for-each>
  </xsl:template>

  <!-- The lines to draw, as line elements that name a Load and the Op of its Series and Curve: one
       for all its scenarios and one for each of the most frequent. -->
  <func:function name="x:scenario-lines">
    <xsl:param name="load"/>
    <xsl:variable name="tree">
      <xsl:for-each select="$load">
        <xsl:variable name="split" select="contains(@Scenarios, ' ')"/>
        <line load="{@Name}" op="scenario:*" class="s{number(not($split))}"
            label="{f:if($split, '(all)', @Scenarios)}"/>
        <xsl:call-template name="frequent-lines">
          <xsl:with-param name="names" select="str:tokenize(@Scenarios)[$split]"/>
          <xsl:with-param name="before" select="'scenario:'"/>
        </xsl:call-template>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="exsl:node-set($tree)/line"/>
  </func:function>

  <!-- The context is a Load, and `names` are of its scenarios or its operations. -->
  <xsl:template name="frequent-lines">
    <xsl:param name="names"/>
    <xsl:param name="before" select="''"/>
    <xsl:variable name="load" select="."/>
    <xsl:variable name="ranked">
      <xsl:for-each select="$names">
        <xsl:sort select="sum(r:value($load/.., concat($load/@Name, '.', ., '.count')))"
            data-type="number" order="descending"/>
        <xsl:value-of select="f:if(position() &lt;= $most-lines, concat(' ', ., ' '))"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:for-each select="$names[contains($ranked, concat(' ', ., ' '))]">
      <line load="{$load/@Name}" op="{$before}{.}" class="s{position()}" label="{.}"/>
    </xsl:for-each>
  </xsl:template>

  <!-- The series of a plot, from a list of each line's Series, or without a list from its Curve.
       The context is the Summary. -->
  <xsl:template name="scenario-series">
    <xsl:param name="lines"/>
    <xsl:param name="list" select="''"/>
    <xsl:variable name="summary" select="."/>
    <xsl:for-each select="$lines">
      <xsl:variable name="line" select="."/>
      <xsl:for-each select="$summary/Load[@Name = $line/@load]
          /*[self::Series[$list] or self::Curve[not($list)]][@Op = $line/@op]">
        <series id="{translate(concat(../@Name, '.', @Op), '&lt;&amp;', '')}">
          <xsl:copy-of select="$line/@class | $line/@label"/>
          <xsl:apply-templates select="." mode="points">
            <xsl:with-param name="list" select="$list"/>
            <xsl:with-param name="seconds" select="number($summary/@Seconds)"/>
          </xsl:apply-templates>
        </series>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:template>

  <!-- For a run in which one target has scenarios. -->
  <xsl:template match="Summary" mode="scenario-charts">
    <xsl:variable name="load" select="Load[@Scenarios]"/>
    <xsl:variable name="lines" select="x:scenario-lines($load)"/>
    <xsl:variable name="all" select="r:scenario-figures(.)"/>
    <xsl:variable name="axis"><xsl:call-template name="time-axis"/></xsl:variable>
    <xsl:variable name="cut" select="f:if(str:tokenize($load/@Scenarios)[$most-lines + 1],
        concat('; the ', $most-lines, ' most frequent'))"/>
    <xsl:variable name="movers">
      <xsl:for-each select="$load/Series[@Op = 'read' or @Op = 'write' or @Op = 'copy']">
        <line load="{../@Name}" op="{@Op}" class="s{f:or(r:known(@Op)/@colour, 3)}" label="{@Op}"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="operations">
      <xsl:for-each select="$load">
        <xsl:call-template name="frequent-lines">
          <xsl:with-param name="names" select="r:file-operations(.)"/>
        </xsl:call-template>
      </xsl:for-each>
    </xsl:variable>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="class" select="'card'"/>
      <xsl:with-param name="charts">
        <!-- A few long scenarios would be only spikes. -->
        <xsl:if test="$all/@count &gt;= 20 or $all/@lead = 'rate'">
          <plot id="scenarios-over-time" title="Scenarios/s" unit="count"
              note="{x:meaning('ops', 'scenario')}{$cut}" x-title="time into the run">
            <xsl:copy-of select="$axis"/>
            <xsl:call-template name="scenario-series">
              <xsl:with-param name="lines" select="$lines"/>
              <xsl:with-param name="list" select="'Iops'"/>
            </xsl:call-template>
          </plot>
          <plot id="scenario-latency-over-time" title="Mean latency" unit="ms" scale="either"
              class="short" x-title="time into the run"
              note="{x:meaning('mean', 'scenario')}{f:if($load/@OpenLoop = 'true', ', from when it was due')}">
            <xsl:copy-of select="$axis"/>
            <xsl:call-template name="scenario-series">
              <xsl:with-param name="lines" select="$lines"/>
              <xsl:with-param name="list" select="'Mean'"/>
            </xsl:call-template>
          </plot>
        </xsl:if>
        <plot id="throughput-over-time" title="Throughput" unit="mibps" note="{x:meaning('mibps')}"
            x-title="time into the run" class="{f:if($all/@lead = 'rate', 'short')}">
          <xsl:copy-of select="$axis"/>
          <xsl:call-template name="scenario-series">
            <xsl:with-param name="lines" select="exsl:node-set($movers)/line"/>
            <xsl:with-param name="list" select="'MiBps'"/>
          </xsl:call-template>
        </plot>
        <xsl:if test="not(Load[not(@Scenarios)])"><xsl:call-template name="queue-plot"/></xsl:if>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="charts">
        <xsl:call-template name="scenario-percentiles">
          <xsl:with-param name="of" select="'scenario'"/>
          <xsl:with-param name="lines" select="$lines[$all/@count &gt; 1]"/>
        </xsl:call-template>
        <xsl:call-template name="scenario-percentiles">
          <xsl:with-param name="of" select="'operation'"/>
          <xsl:with-param name="lines" select="exsl:node-set($operations)/line"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="scenario-percentiles">
    <xsl:param name="of"/>
    <xsl:param name="lines"/>
    <plot id="{$of}-percentiles" title="Latency of {$of}s" unit="ms" scale="log"
        note="the slowest are on the right" x-title="share of {$of}s at least this fast">
      <xsl:call-template name="percentile-axis">
        <xsl:with-param name="curves" select="Load[@Name = $lines/@load]/Curve[@Op = $lines/@op]"/>
      </xsl:call-template>
      <xsl:call-template name="scenario-series">
        <xsl:with-param name="lines" select="$lines"/>
      </xsl:call-template>
    </plot>
  </xsl:template>

  <!-- There are too many scenarios and operations for a column each, so here each has a row. -->
  <xsl:template name="scenario-percentiles-table">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="tree">
      <xsl:for-each select="Load[@Scenarios][position() &lt;= $most-lines]">
        <xsl:variable name="load" select="."/>
        <xsl:variable name="target" select="f:if(../Load[2], concat(r:target-label(.), ' '))"/>
        <xsl:variable name="due" select="@OpenLoop = 'true'"/>
        <xsl:for-each select="str:tokenize(@Scenarios)">
          <of label="{$target}{.}{f:if($due, ', response')}" prefix="{$load/@Name}.{.}."/>
          <xsl:if test="$due">
            <of label="{$target}{.}, service" prefix="{$load/@Name}.{.}.service."/>
          </xsl:if>
        </xsl:for-each>
        <xsl:for-each select="r:file-operations(.)">
          <of label="{$target}{.}" prefix="{$load/@Name}.{.}."/>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="rows"
        select="exsl:node-set($tree)/of[r:value($summary, concat(@prefix, 'mean'))]"/>
    <xsl:variable name="measures" select="str:tokenize($percentile-names)
        [x:any-has($summary, $rows/@prefix, .)]"/>
    <xsl:if test="$rows">
      <table>
        <row>
          <cell left=""/>
          <xsl:for-each select="$measures"><cell><xsl:value-of select="."/></cell></xsl:for-each>
        </row>
        <xsl:for-each select="$rows">
          <xsl:variable name="prefix" select="string(@prefix)"/>
          <xsl:variable name="own"
              select="r:metrics-like($summary, $prefix)[starts-with(@Name, $prefix)]"/>
          <row>
            <cell left=""><xsl:value-of select="@label"/></cell>
            <xsl:for-each select="$measures">
              <cell>
                <xsl:value-of select="f:time($own[@Name = concat($prefix, current())]/@Value)"/>
              </cell>
            </xsl:for-each>
          </row>
        </xsl:for-each>
      </table>
    </xsl:if>
  </xsl:template>

  <func:function name="x:any-has">
    <xsl:param name="summary"/>
    <xsl:param name="prefixes"/>
    <xsl:param name="measure"/>
    <func:result select="boolean($prefixes[r:value($summary, concat(., $measure))][1])"/>
  </func:function>
</xsl:stylesheet>
