<?xml version="1.0" encoding="UTF-8"?>
<!-- The charts that each kind of experiment calls for. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:c="urn:diskspd:chart"
    xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="math set str f r c x">

  <!-- More points than this are not given a row each. -->
  <xsl:variable name="most-strips" select="24"/>
  <xsl:variable name="most-cells" select="1600"/>

  <func:function name="x:metric-title">
    <xsl:param name="name"/>
    <xsl:variable name="measure" select="r:measure($name)"/>
    <xsl:variable name="scope"
        select="substring($name, 1, string-length($name) - string-length($measure) - 1)"/>
    <func:result select="concat(f:if($measure = 'iops', 'IOPS',
            f:if($measure = 'ops', 'Operations/s', f:if($measure = 'mibps', 'Throughput',
        concat(f:if($measure = 'mean', 'Mean', $measure), f:if(r:unit($name) = 'ms', ' latency'))))),
        f:if($scope, concat(' (', f:if(contains($scope, '*'), 'worst of '), translate($scope, '.', ' '),
            ')')))"/>
  </func:function>

  <!-- The same in an experiment, whose targets may all have scenarios. -->
  <func:function name="x:title-in">
    <xsl:param name="experiment"/>
    <xsl:param name="name"/>
    <xsl:variable name="loads" select="r:find('runs-of-span', $experiment/@Span)[Load][1]/Load"/>
    <xsl:choose>
      <xsl:when test="not($loads) or $loads[not(@Scenarios)]">
        <func:result select="x:metric-title($name)"/>
      </xsl:when>
      <xsl:when test="$name = 'ops'"><func:result select="'Scenarios/s'"/></xsl:when>
      <xsl:when test="$name = 'seconds'">
        <func:result select="f:if($experiment/@Metric = $name, concat('Per ', $loads/@Scenarios),
            'Done in')"/>
      </xsl:when>
      <xsl:when test="$name = concat($loads/@Scenarios, '.mibps')
          and not($loads[not(@Copies = 'true')])"><func:result select="'Copied'"/></xsl:when>
      <xsl:otherwise><func:result select="x:metric-title($name)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <xsl:template match="Experiment" mode="charts">
    <xsl:variable name="experiment" select="."/>
    <xsl:variable name="few" select="not(Point[$most-strips + 1])"/>
    <xsl:variable name="metrics"
        select="set:distinct(@Metric | @LatencyMetric | Requirement/@Metric)
            [. = $experiment/Point/Metric/@Name]"/>
    <xsl:variable name="style"
        select="f:if(@Kind = 'repeat', f:if(@Runs &gt; 1 and not(Baseline), 'rounds'),
            f:if(@Kind = 'search', 'probes', f:if(@Kind = 'comparison' and $few, '',
            f:if(Curve[$most-lines + 1], 'heat', 'curves'))))"/>
    <xsl:variable name="charts">
      <xsl:if test="$style = 'probes'"><xsl:call-template name="probe-plots"/></xsl:if>
      <xsl:for-each select="$metrics">
        <xsl:if test="$style = 'curves'"><xsl:call-template name="curve-plot"/></xsl:if>
        <xsl:if test="$style = 'heat'"><xsl:call-template name="heat-map"/></xsl:if>
        <xsl:if test="$style = 'rounds'"><xsl:call-template name="rounds-plot"/></xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="comparisons">
      <xsl:for-each select="$metrics[$few
          and ($experiment/Baseline or $experiment/@Kind = 'comparison')]">
        <xsl:if test="not($style)"><xsl:call-template name="run-strips"/></xsl:if>
        <!-- A limit on each target has its changes in the table of targets, and none here. -->
        <xsl:if test="$experiment/Point/Change/@Name = . or not($experiment/Point/Target/Change)">
          <xsl:call-template name="change-strips"/>
        </xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="charts" select="$charts"/>
    </xsl:call-template>
    <xsl:call-template name="chart-card">
      <xsl:with-param name="charts" select="$comparisons"/>
    </xsl:call-template>
  </xsl:template>

  <!-- In the templates below, the context is an attribute that names a metric. -->

  <func:function name="x:experiment">
    <func:result select="ancestor::Experiment"/>
  </func:function>

  <xsl:template name="chart-heading">
    <xsl:param name="id"/>
    <xsl:attribute name="id">
      <xsl:value-of select="concat($id, ':', translate(., '&lt;&amp;', ''))"/>
    </xsl:attribute>
    <xsl:attribute name="title"><xsl:value-of select="x:title-in(x:experiment(), .)"/></xsl:attribute>
    <xsl:attribute name="unit"><xsl:value-of select="r:unit(.)"/></xsl:attribute>
  </xsl:template>

  <xsl:template name="limits">
    <xsl:for-each select="x:experiment()/Requirement[@Metric = current()][@Bound != 'WorseBy']">
      <rule value="{@Limit}" label="limit {c:label(@Limit, c:unit(r:unit(@Metric), @Limit))}"/>
    </xsl:for-each>
  </xsl:template>

  <!-- Loads that double are spread evenly by a logarithmic axis. Few loads are their own ticks. -->
  <xsl:template name="load-axis">
    <xsl:param name="loads"/>
    <xsl:param name="own-ticks"/>
    <xsl:variable name="least" select="math:min($loads)"/>
    <xsl:variable name="most" select="math:max($loads)"/>
    <xsl:variable name="log" select="$least &gt; 0 and $most &gt;= 8 * $least and
        count($loads[. &lt;= ($least + $most) div 4]) * 2 &gt;= count($loads)"/>
    <xsl:choose>
      <xsl:when test="$own-ticks">
        <xsl:variable name="from" select="number(f:if($log, f:log10($least), $least))"/>
        <xsl:variable name="to" select="number(f:if($log, f:log10($most), $most))"/>
        <xsl:variable name="margin" select="($to - $from) div 20 + ($to = $from)"/>
        <axis from="{$from - $margin}" to="{$to + $margin}">
          <xsl:if test="$log"><xsl:attribute name="log"/></xsl:if>
          <xsl:variable name="every" select="ceiling(count($loads) div 50)"/>
          <xsl:for-each select="$loads[(position() - 1) mod $every = 0]">
            <xsl:sort select="." data-type="number"/>
            <tick at="{.}" label="{../@XLabel}"/>
          </xsl:for-each>
        </axis>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="linear-axis">
          <xsl:with-param name="most" select="$most"/>
          <xsl:with-param name="kind" select="'count'"/>
          <xsl:with-param name="finest" select="1"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:key name="on-curve" match="Point" use="concat(../@Span, ' ', @Curve)"/>

  <xsl:template name="curve-plot">
    <xsl:variable name="metric" select="string()"/>
    <xsl:variable name="experiment" select="x:experiment()"/>
    <xsl:variable name="along" select="$experiment/Axis[@Along = 'true']/@Label"/>
    <xsl:variable name="loads" select="set:distinct($experiment/Point/@X)"/>
    <plot class="half" x-title="{$along}" scale="{f:if(r:unit(.) = 'ms', 'either')}"
        note="{f:if($experiment/Point/Metric/@Low, 'mean and 95% interval')}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'curve'"/>
      </xsl:call-template>
      <xsl:call-template name="load-axis">
        <xsl:with-param name="loads" select="$loads"/>
        <xsl:with-param name="own-ticks"
            select="not($loads[25]) or $experiment/@Kind = 'comparison'"/>
      </xsl:call-template>
      <xsl:for-each select="$experiment/Curve">
        <series id="{position()}" class="s{position()}" label="{@Label}" dots="">
          <xsl:for-each select="key('on-curve', concat(../@Span, ' ', @Id))">
            <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
            <p x="{@X}" y="{$figure/@Value}" low="{$figure/@Low}" high="{$figure/@High}"
                label="{$along} {@XLabel}">
              <xsl:if test="@Mark"><xsl:attribute name="mark"/></xsl:if>
            </p>
          </xsl:for-each>
        </series>
      </xsl:for-each>
      <xsl:for-each select="$experiment[not(Curve[2])]/Curve[@Knee]">
        <mark x="{../Point[@Id = current()/@Knee]/@X}" label="knee"/>
        <xsl:if test="@KneeLow != @KneeHigh">
          <band from="{../Point[@Id = current()/@KneeLow]/@X}"
              to="{../Point[@Id = current()/@KneeHigh]/@X}"/>
        </xsl:if>
      </xsl:for-each>
      <xsl:if test="$experiment/Curve[2] and $experiment/Curve/@Knee">
        <series label="knee" class="knee" dots-only=""/>
      </xsl:if>
      <xsl:call-template name="limits"/>
    </plot>
  </xsl:template>

  <xsl:template name="heat-map">
    <xsl:variable name="metric" select="string()"/>
    <xsl:variable name="experiment" select="x:experiment()"/>
    <xsl:variable name="columns"
        select="key('on-curve', concat($experiment/@Span, ' ', $experiment/Curve/@Id))
            [position() &lt;= 80]"/>
    <xsl:variable name="curves"
        select="$experiment/Curve[position() * count($columns) &lt;= $most-cells]"/>
    <heat class="{f:if(r:unit(.) = 'ms', 's2', 's1')}"
        x-title="{$experiment/Axis[@Along = 'true']/@Label}"
        note="{f:if($experiment/Curve/@Knee, 'knees are outlined')}{
            f:if(count($curves) * count($columns) &lt; count($experiment/Point),
            ' (not every point fits)')}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'heat'"/>
      </xsl:call-template>
      <xsl:for-each select="$columns"><column label="{@XLabel}"/></xsl:for-each>
      <xsl:for-each select="$curves">
        <row label="{@Label}">
          <xsl:for-each select="key('on-curve',
              concat(../@Span, ' ', @Id))[position() &lt;= count($columns)]">
            <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
            <cell value="{$figure/@Value}" low="{$figure/@Low}" high="{$figure/@High}"
                label="{@Label}">
              <xsl:if test="@Mark"><xsl:attribute name="mark"/></xsl:if>
            </cell>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </heat>
  </xsl:template>

  <!-- An axis for things counted from 1, with room at both ends. -->
  <xsl:template name="counting-axis">
    <xsl:param name="count"/>
    <xsl:call-template name="linear-axis">
      <xsl:with-param name="least" select="0.5"/>
      <xsl:with-param name="most" select="$count + 0.5"/>
      <xsl:with-param name="kind" select="'count'"/>
      <xsl:with-param name="tight" select="true()"/>
      <xsl:with-param name="steps" select="10"/>
      <xsl:with-param name="finest" select="1"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="rounds-plot">
    <xsl:variable name="metric" select="string()"/>
    <xsl:variable name="own" select="key('runs-of-span', x:experiment()/@Span)[@End = 'complete']"/>
    <xsl:variable name="figure" select="x:experiment()/Point/Metric[@Name = $metric]"/>
    <plot class="half" x-title="round" note="runs, mean and 95% interval">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'rounds'"/>
      </xsl:call-template>
      <xsl:call-template name="counting-axis">
        <xsl:with-param name="count" select="math:max($own/@Round)"/>
      </xsl:call-template>
      <series id="runs" class="s1">
        <xsl:if test="not($own[$most-hovers + 1])"><xsl:attribute name="dots-only"/></xsl:if>
        <xsl:for-each select="$own">
          <p x="{@Round}" y="{r:value(., $metric)}" label="round {@Round}"/>
        </xsl:for-each>
      </series>
      <xsl:for-each select="$figure[@Low]"><band low="{@Low}" high="{@High}"/></xsl:for-each>
      <rule value="{$figure/@Value}"/>
      <xsl:call-template name="limits"/>
    </plot>
  </xsl:template>

  <xsl:template name="run-strips">
    <xsl:variable name="metric" select="string()"/>
    <strips note="{f:if(x:experiment()/Point/Metric/@Low, 'runs, mean and 95% interval')}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'runs'"/>
      </xsl:call-template>
      <xsl:for-each select="x:experiment()/Point">
        <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
        <xsl:if test="@Against = 'baseline'">
          <row class="s0" label="baseline{f:if(string(@Label), ', ')}{@Label}"
              value="{Change[@Name = $metric]/@Reference}" instead="not measured"/>
        </xsl:if>
        <row class="s1" label="{f:or(@Label, 'now')}" value="{$figure/@Value}" low="{$figure/@Low}"
            high="{$figure/@High}" instead="not measured">
          <xsl:for-each select="key('runs-of-point', concat(../@Span, ' ', @Id))[@End = 'complete']
              [position() &lt;= $most-hovers][r:value(., $metric)]">
            <dot value="{r:value(., $metric)}" label="round {@Round}"/>
          </xsl:for-each>
        </row>
      </xsl:for-each>
      <xsl:call-template name="limits"/>
    </strips>
  </xsl:template>

  <xsl:template name="change-strips">
    <xsl:variable name="metric" select="string()"/>
    <xsl:variable name="experiment" select="x:experiment()"/>
    <xsl:variable name="paired"
        select="$experiment/@Kind = 'comparison' or $experiment/@Kind = 'repeat'"/>
    <!-- A rate gets worse by falling; everything else, by rising. -->
    <xsl:variable name="worse" select="1 - 2
        * contains(' iops ops mibps ios count bytes sustained ', concat(' ', r:measure(.), ' '))"/>
    <strips id="change:{translate(., '&lt;&amp;', '')}"
        title="{x:title-in($experiment, .)}, difference" unit="change"
        note="{f:if($experiment/Point/Change/@Low, 'with its 95% interval')}">
      <xsl:for-each select="$experiment/Point">
        <xsl:variable name="change" select="Change[@Name = $metric]"/>
        <xsl:if test="@Against = 'baseline' and $paired">
          <row label="baseline{f:if(string(@Label), ', ')}{@Label}" instead="the reference"/>
        </xsl:if>
        <row class="s2" label="{f:or(@Label, 'now')}" value="{$change/@Percent}"
            low="{$change/@Low}" high="{$change/@High}"
            instead="{f:if(@Runs = 0 or @Against, 'not compared', 'the reference')}"/>
      </xsl:for-each>
      <rule value="0"/>
      <xsl:for-each select="$experiment/Requirement[@Metric = $metric][@Bound = 'WorseBy']">
        <rule value="{$worse * @Limit}"
            label="limit {c:label($worse * @Limit, c:unit('change', 0))}"/>
      </xsl:for-each>
    </strips>
  </xsl:template>

  <!-- The context is the Experiment. -->
  <xsl:template name="probe-plots">
    <xsl:variable name="along" select="Axis[@Along = 'true']/@Label"/>
    <xsl:variable name="capacity" select="Point[@Mark = 'capacity'][not(../Curve[2])]/@X"/>
    <xsl:variable name="probes" select="Probe[position() &lt;= $most-cells]"/>
    <plot id="probes" class="half" title="Probes" note="{$along} tried, in order" unit="count"
        x-title="run">
      <xsl:call-template name="counting-axis">
        <xsl:with-param name="count" select="count($probes)"/>
      </xsl:call-template>
      <series id="path" class="trail">
        <xsl:for-each select="$probes"><p x="{@Step}" y="{@Value}"/></xsl:for-each>
      </series>
      <xsl:call-template name="probe-series">
        <xsl:with-param name="probes" select="$probes"/>
        <xsl:with-param name="x" select="'Step'"/>
        <xsl:with-param name="y" select="'Value'"/>
      </xsl:call-template>
      <xsl:for-each select="$capacity"><rule value="{.}"/></xsl:for-each>
    </plot>
    <xsl:for-each select="@LatencyMetric">
      <plot class="half" scale="either" x-title="{$along}" note="of each probe">
        <xsl:call-template name="chart-heading">
          <xsl:with-param name="id" select="'probes'"/>
        </xsl:call-template>
        <xsl:call-template name="load-axis">
          <xsl:with-param name="loads" select="$probes/@Value"/>
        </xsl:call-template>
        <xsl:call-template name="probe-series">
          <xsl:with-param name="probes" select="$probes"/>
          <xsl:with-param name="x" select="'Value'"/>
          <xsl:with-param name="y" select="'Latency'"/>
        </xsl:call-template>
        <xsl:for-each select="$capacity">
          <mark x="{.}" label="capacity {f:count(.)}"/>
        </xsl:for-each>
        <xsl:call-template name="limits"/>
      </plot>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="probe-series">
    <xsl:param name="probes"/>
    <xsl:param name="x"/>
    <xsl:param name="y"/>
    <xsl:for-each select="str:tokenize('true false')">
      <xsl:variable name="name" select="f:if(. = 'true', 'passed', 'failed')"/>
      <series id="{$name}" label="{$name}" class="{f:if(. = 'true', 's1', 's2 hollow')}"
          dots-only="">
        <xsl:for-each select="$probes[@Passed = current()]">
          <p x="{@*[name() = $x]}" y="{@*[name() = $y]}" label="{f:if($x = 'Step',
              concat('run ', @Step, f:if(@Confirming = 'true', ', to confirm')),
              concat(../Axis[@Along = 'true']/@Label, ' ', f:count(@Value)))}"/>
        </xsl:for-each>
      </series>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
