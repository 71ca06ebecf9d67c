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
    <func:result select="concat(f:if($measure = 'iops', 'IOPS', f:if($measure = 'watts', 'Power',
            f:if($measure = 'joules', 'Energy', f:if($measure = 'ops_per_joule', 'Work per joule',
            f:if($measure = 'ops', 'Operations/s', f:if($measure = 'mibps', 'Throughput',
        concat(f:if($measure = 'mean', 'Mean', $measure), f:if(r:unit($name) = 'ms', ' latency')))))))),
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

  <!-- What a metric is, in words for beside its title. `work` is what the run consists of. -->
  <func:function name="x:meaning">
    <xsl:param name="name"/>
    <xsl:param name="work" select="'request'"/>
    <xsl:variable name="measure" select="r:measure($name)"/>
    <xsl:variable name="operation" select="$r:known-operations[contains(concat('.', $name), concat('.', ., '.'))]"/>
    <xsl:variable name="one" select="f:if($operation = 'commit', 'flushed write', f:or($operation, $work))"/>
    <xsl:variable name="many" select="concat($one, f:if($one = 'flush', 'es', 's'))"/>
    <xsl:variable name="words">
      <xsl:choose>
        <xsl:when test="$name = 'iops'">reads and writes a second</xsl:when>
        <xsl:when test="$measure = 'iops' or $measure = 'ops'">
          <xsl:value-of select="concat(f:if($one = 'scenario', 'whole pieces of work on files', $many),
              ' a second')"/>
        </xsl:when>
        <xsl:when test="$measure = 'sustained'">the rate that still held at the end of a run</xsl:when>
        <xsl:when test="$measure = 'mibps'">data moved in a second</xsl:when>
        <xsl:when test="$measure = 'seconds'">how long all the work took</xsl:when>
        <xsl:when test="$measure = 'watts'">the average that was drawn, in watts</xsl:when>
        <xsl:when test="$measure = 'joules'">what one run used, in joules</xsl:when>
        <xsl:when test="$measure = 'ops_per_joule'"><xsl:value-of select="$many"/> a second for each watt</xsl:when>
        <xsl:when test="$measure = 'cpu'">how busy the processors were</xsl:when>
        <xsl:when test="$measure = 'mean'">the average time that one <xsl:value-of select="$one"/> takes</xsl:when>
        <xsl:when test="$measure = 'min'">the time of the fastest <xsl:value-of select="$one"/></xsl:when>
        <xsl:when test="$measure = 'max'">the time of the slowest <xsl:value-of select="$one"/></xsl:when>
        <xsl:when test="$measure = 'outage'">the longest time for which the storage did not serve</xsl:when>
        <xsl:when test="r:unit($name) = 'ms'">
          <xsl:value-of select="concat(substring($measure, 2), '% of ', $many, ' took at most this long')"/>
        </xsl:when>
      </xsl:choose>
    </xsl:variable>
    <func:result select="string($words)"/>
  </func:function>

  <func:function name="x:meaning-in">
    <xsl:param name="experiment"/>
    <xsl:param name="name"/>
    <xsl:variable name="loads" select="r:find('runs-of-span', $experiment/@Span)[Load][1]/Load"/>
    <func:result select="x:meaning($name, f:if($loads and not($loads[not(@Scenarios)]), 'scenario', 'request'))"/>
  </func:function>

  <!-- A Metric of a point, as the table has it. -->
  <func:function name="x:estimate">
    <xsl:param name="metric"/>
    <func:result select="normalize-space(f:if($metric, concat(r:estimate($metric), ' ', r:margin($metric))))"/>
  </func:function>

  <!-- The title of the axis that an experiment's curves run along. -->
  <func:function name="x:along">
    <xsl:param name="experiment"/>
    <xsl:variable name="axis" select="$experiment/Axis[@Along = 'true']"/>
    <xsl:variable name="key" select="r:measure($axis/@Key)"/>
    <func:result select="concat(r:title($axis), f:if($key = 'RequestCount', ' (requests under way at once)'),
        f:if($key = 'Rate', ' (the load offered)'))"/>
  </func:function>

  <xsl:variable name="x:interval-key"
      select="'Shading shows the range that holds the true mean, with 95% confidence.'"/>
  <xsl:variable name="x:knee-key" select="'the knee: the lightest load that gets 90% of the top speed.'"/>

  <xsl:template match="Experiment" mode="charts">
    <xsl:variable name="experiment" select="."/>
    <xsl:variable name="few" select="not(Point[$most-strips + 1])"/>
    <xsl:variable name="metrics"
        select="set:distinct(@Metric | @LatencyMetric | Requirement/@Metric
            | Point/Metric/@Name[. = 'watts' or . = 'ops_per_joule'])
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
    <xsl:attribute name="note"><xsl:value-of select="x:meaning-in(x:experiment(), .)"/></xsl:attribute>
    <xsl:attribute name="unit"><xsl:value-of select="r:unit(.)"/></xsl:attribute>
  </xsl:template>

  <xsl:template name="limits">
    <xsl:for-each select="x:experiment()/Requirement[@Metric = current()][@Bound != 'WorseBy']">
      <rule value="{@Limit}" label="limit: at {f:if(@Bound = 'Min', 'least', 'most')} {
          c:label(@Limit, c:unit(r:unit(@Metric), @Limit))}"/>
    </xsl:for-each>
  </xsl:template>

  <!-- Loads that double are spread evenly by a logarithmic axis. Few loads are their own ticks. -->
  <xsl:template name="load-axis">
    <xsl:param name="loads"/>
    <xsl:param name="own-ticks"/>
    <xsl:param name="kind" select="'count'"/>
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
            <tick at="{.}" label="{r:x-title(..)}"/>
          </xsl:for-each>
        </axis>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="linear-axis">
          <xsl:with-param name="most" select="$most"/>
          <xsl:with-param name="kind" select="$kind"/>
          <xsl:with-param name="finest" select="1"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:key name="on-curve" match="Point" use="concat(../@Span, ' ', @Curve)"/>

  <xsl:template name="curve-plot">
    <xsl:variable name="metric" select="string()"/>
    <xsl:variable name="experiment" select="x:experiment()"/>
    <xsl:variable name="along" select="r:title($experiment/Axis[@Along = 'true'])"/>
    <xsl:variable name="loads" select="set:distinct($experiment/Point/@X)"/>
    <xsl:variable name="unsure" select="$experiment[not(Curve[2])]/Curve[@KneeLow != @KneeHigh]"/>
    <plot class="half" x-title="{x:along($experiment)}"
        scale="{f:if(r:unit(.) = 'ms' or $experiment/Curve[2], 'either')}"
        key="{f:if(position() = 1, concat(
            f:if($experiment/Curve/@Knee, concat('A ring marks ', $x:knee-key, ' ')),
            f:if($unsure, 'It could lie anywhere in the wide band. ')),
            f:if(position() = 2 and $experiment/Point/Metric/@Low,
                'The bar on a dot is the range that holds the true mean, with 95% confidence.'))}{
            f:if(r:unit(.) = 'ms' and $loads = 100
                and key('runs-of-span', $experiment/@Span)/Load/@MostOps,
                ' At 100% the load has no schedule, so its latency leaves out the wait in line.')}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'curve'"/>
      </xsl:call-template>
      <xsl:call-template name="load-axis">
        <xsl:with-param name="loads" select="$loads"/>
        <xsl:with-param name="own-ticks"
            select="not($loads[25]) or $experiment/@Kind = 'comparison'"/>
      </xsl:call-template>
      <xsl:for-each select="$experiment/Curve">
        <series id="{position()}" class="s{position()}{f:if(position() = 2, ' dashed')}" label="{r:title(.)}"
            dots="">
          <xsl:for-each select="key('on-curve', concat(../@Span, ' ', @Id))">
            <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
            <p x="{@X}" y="{$figure/@Value}" low="{$figure/@Low}" high="{$figure/@High}"
                label="{$along} {r:x-title(.)}{x:doubt(.)}" shown="{x:estimate($figure[@Low])}">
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
        x-title="{x:along($experiment)}"
        key="{f:if(position() = 1 and $experiment/Curve/@Knee, concat('An outline marks ', $x:knee-key))}{
            f:if(count($curves) * count($columns) &lt; count($experiment/Point),
            ' Not every setting fits.')}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'heat'"/>
      </xsl:call-template>
      <xsl:for-each select="$columns"><column label="{r:x-title(.)}"/></xsl:for-each>
      <xsl:for-each select="$curves">
        <row label="{r:title(.)}">
          <xsl:for-each select="key('on-curve',
              concat(../@Span, ' ', @Id))[position() &lt;= count($columns)]">
            <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
            <cell value="{$figure/@Value}" low="{$figure/@Low}" high="{$figure/@High}"
                label="{r:title(.)}{x:doubt(.)}" shown="{x:estimate($figure[@Low])}"
                digits="{f:supported-digits($figure/@Value, $figure/@High - $figure/@Value)}">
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
    <plot class="half" x-title="runs, in order"
        key="{f:if(position() = 1, concat('Each dot is one run, and the grey line is their mean. ',
            $x:interval-key))}">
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

  <!-- What is compared keeps its colour in every chart. -->
  <func:function name="x:point-colour">
    <xsl:param name="number"/>
    <func:result select="concat('s', ($number - 1) mod $most-lines + 1)"/>
  </func:function>

  <xsl:template name="run-strips">
    <xsl:variable name="metric" select="string()"/>
    <strips key="{f:if(position() = 1 and x:experiment()/Point/Metric/@Low,
        concat('Each dot is one run, and the stroke is their mean. ', $x:interval-key))}">
      <xsl:call-template name="chart-heading">
        <xsl:with-param name="id" select="'runs'"/>
      </xsl:call-template>
      <xsl:for-each select="x:experiment()/Point">
        <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
        <xsl:if test="@Against = 'baseline'">
          <row class="s0" label="baseline{f:if(string(r:title(.)), ', ')}{r:title(.)}"
              value="{Change[@Name = $metric]/@Reference}" instead="not measured"/>
        </xsl:if>
        <row class="{x:point-colour(position())}" label="{f:or(r:title(.), 'now')}{x:doubt(.)}"
            value="{$figure/@Value}" low="{$figure/@Low}" high="{$figure/@High}"
            shown="{x:estimate($figure)}" instead="not measured">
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
        * contains(' iops ops mibps ios count bytes sustained ops_per_joule ',
            concat(' ', r:measure(.), ' '))"/>
    <strips id="change:{translate(., '&lt;&amp;', '')}"
        title="{x:title-in($experiment, .)}, difference" unit="change"
        note="{f:if($worse = 1, 'left', 'right')} of 0 is better"
        key="{f:if(position() = 1 and $experiment/Point/Change/@Low,
            'Shading shows the range that holds the true difference, with 95% confidence. If it includes 0, the difference may be chance.')}">
      <xsl:for-each select="$experiment/Point">
        <xsl:variable name="change" select="Change[@Name = $metric]"/>
        <xsl:if test="@Against = 'baseline' and $paired">
          <row label="baseline{f:if(string(r:title(.)), ', ')}{r:title(.)}" instead="the reference"/>
        </xsl:if>
        <row class="{x:point-colour(position())}" label="{f:or(r:title(.), 'now')}{x:doubt(.)}"
            value="{$change/@Percent}" low="{$change/@Low}" high="{$change/@High}"
            shown="{f:if($change, r:gap($change))}{f:if($change/@Low, concat(' (',
                c:show($change/@Low, 'change'), ' to ', c:show($change/@High, 'change'), ')'))}"
            instead="{f:if(@Runs = 0 or @Against, 'not compared', 'the reference')}"/>
      </xsl:for-each>
      <rule value="0"/>
      <xsl:for-each select="$experiment/Requirement[@Metric = $metric][@Bound = 'WorseBy']">
        <rule value="{$worse * @Limit}"
            label="limit {c:label($worse * @Limit, c:unit('change', 0))}"/>
      </xsl:for-each>
    </strips>
  </xsl:template>

  <!-- An end of a searched range, which may be written as 64K. -->
  <func:function name="x:amount">
    <xsl:param name="text"/>
    <xsl:variable name="suffix" select="translate($text, 'kmgt0123456789.iBb', 'KMGT')"/>
    <func:result select="translate($text, 'KMGTkmgtiBb', '')
        * math:power(1024, string-length(substring-before(' KMGT', $suffix)))"/>
  </func:function>

  <func:function name="x:searched">
    <xsl:param name="text"/>
    <xsl:param name="unit"/>
    <func:result select="f:if($unit = 'bytes', f:size(x:amount($text), 0, ' '), f:count(x:amount($text)))"/>
  </func:function>

  <!-- The context is the Experiment. -->
  <xsl:template name="probe-plots">
    <xsl:variable name="along" select="r:title(Axis[@Along = 'true'])"/>
    <xsl:variable name="capacity" select="Point[@Mark = 'capacity'][not(../Curve[2])]/@X"/>
    <xsl:variable name="probes" select="Probe[position() &lt;= $most-cells]"/>
    <xsl:variable name="range" select="r:span(@Span)/Experiment/Vary[@From]"/>
    <xsl:variable name="unit" select="f:if(contains($range/@Key, 'Size'), 'bytes', 'count')"/>
    <plot id="probes" class="half" title="The search" note="{$along} of each try (probe)"
        unit="{$unit}" scale="either" x-title="runs, in order"
        key="{f:if($range, concat('Shading shows the range searched, from ',
            x:searched($range/@From, $unit), ' to ', x:searched($range/@To, $unit), '. '))}{
            f:if($capacity, 'The grey line is the capacity: the highest load that kept within the limits.')}">
      <xsl:for-each select="$range">
        <band low="{x:amount(@From)}" high="{x:amount(@To)}" whole=""/>
      </xsl:for-each>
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
      <plot class="half" scale="either" x-title="{x:along(..)}">
        <xsl:call-template name="chart-heading">
          <xsl:with-param name="id" select="'probes'"/>
        </xsl:call-template>
        <xsl:call-template name="load-axis">
          <xsl:with-param name="loads" select="$probes/@Value"/>
          <xsl:with-param name="kind" select="$unit"/>
        </xsl:call-template>
        <xsl:call-template name="probe-series">
          <xsl:with-param name="probes" select="$probes"/>
          <xsl:with-param name="x" select="'Value'"/>
          <xsl:with-param name="y" select="'Latency'"/>
        </xsl:call-template>
        <xsl:for-each select="$capacity">
          <mark x="{.}" label="capacity {x:searched(., $unit)}"/>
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
      <series id="{$name}" label="{f:if(. = 'true', 'kept up', 'too much')}"
          class="{f:if(. = 'true', 's1', 's2 hollow')}" dots-only="">
        <xsl:for-each select="$probes[@Passed = current()]">
          <p x="{@*[name() = $x]}" y="{@*[name() = $y]}" label="{f:if($x = 'Step',
              concat('run ', @Step, f:if(@Confirming = 'true', ', to confirm')),
              concat(r:title(../Axis[@Along = 'true']), ' ', f:count(@Value)))}"/>
        </xsl:for-each>
      </series>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
