<?xml version="1.0" encoding="UTF-8"?>
<!-- Tables that several reports share, built once as table/row/cell. The first row holds the
     headings; a cell with the attribute left is text, and the others are figures. Each format has
     its own way of laying such a tree out: the one for plain text is in plain-table.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set f r">

  <xsl:include href="plain-table.xsl"/>
  <xsl:include href="scenario-tables.xsl"/>

  <!-- The block targets of a run, and the run itself where it has a row: as their sum, or because
       it measured nothing. A run's metrics include its scenarios, so with those there is no sum. -->
  <func:function name="r:block-rows">
    <xsl:param name="summary"/>
    <func:result select="$summary/Load[not(@Scenarios)]
        | $summary[(Load[2] or not(Load)) and not(Load/@Scenarios)]"/>
  </func:function>

  <!-- One row for each block target of each run, and for each operation of a target that has
       several. Stragglers come first. -->
  <xsl:template name="runs-table">
    <xsl:param name="chosen"/>
    <xsl:variable name="timed"
        select="boolean($chosen/Metric[@Name = 'mean' or substring-after(@Name, '.') = 'mean'])"/>
    <!-- A latency is a service time unless a column says otherwise. -->
    <xsl:variable name="labelled" select="$timed and $chosen/Load[not(@Scenarios)]/@OpenLoop = 'true'"/>
    <xsl:variable name="several" select="count($chosen) &gt; 1"/>
    <table>
      <row>
        <xsl:if test="$several"><cell left="">Run</cell></xsl:if>
        <cell left="">Target</cell><cell left="">I/O</cell><cell>IOPS</cell><cell>Throughput</cell>
        <xsl:if test="$timed">
          <cell>Mean</cell><cell>p50</cell><cell>p99</cell><cell>Max</cell>
        </xsl:if>
        <xsl:if test="$labelled"><cell left="">Time</cell></xsl:if>
      </row>
      <xsl:for-each select="$chosen">
        <xsl:variable name="summary" select="."/>
        <xsl:variable name="run" select="f:if($several, f:or(r:run-label(.), position()))"/>
        <xsl:for-each select="r:block-rows(.)">
          <xsl:sort select="boolean(self::Summary)"/>
          <xsl:sort select="not(r:is-straggler(self::Load))"/>
          <xsl:call-template name="load-rows">
            <xsl:with-param name="summary" select="$summary"/>
            <xsl:with-param name="run" select="$run"/>
            <xsl:with-param name="timed" select="$timed"/>
            <xsl:with-param name="labelled" select="$labelled"/>
          </xsl:call-template>
        </xsl:for-each>
      </xsl:for-each>
    </table>
  </xsl:template>

  <!-- All tables of some runs: those of their scenarios, and then that of their block targets. -->
  <xsl:template name="r:fitted-runs-table">
    <xsl:param name="chosen"/>
    <xsl:param name="most"/>
    <xsl:call-template name="r:scenario-tables">
      <xsl:with-param name="chosen" select="$chosen"/>
      <xsl:with-param name="most" select="$most"/>
    </xsl:call-template>
    <xsl:if test="$chosen/Load[not(@Scenarios)] or not($chosen/Load)">
      <xsl:call-template name="r:fitted-block-table">
        <xsl:with-param name="chosen" select="$chosen"/>
        <xsl:with-param name="most" select="$most"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <!-- The runs-table if it fits `most` rows, and a reader can look through the targets. Otherwise
       each target gets one row, the worst first. -->
  <xsl:template name="r:fitted-block-table">
    <xsl:param name="chosen"/>
    <xsl:param name="most"/>
    <xsl:variable name="several" select="boolean($chosen/Load[2])"/>
    <xsl:variable name="whole">
      <xsl:if test="not($several) or count($chosen/Load) &lt; $most and not($chosen/Load[33])">
        <xsl:call-template name="runs-table">
          <xsl:with-param name="chosen" select="$chosen"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:choose>
      <xsl:when test="exsl:node-set($whole)/table[not($several and row[$most + 2])]">
        <xsl:copy-of select="$whole"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="r:ranked-table">
          <xsl:with-param name="chosen" select="$chosen"/>
          <xsl:with-param name="each" select="f:max(floor($most div count($chosen)) - 1, 1)"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:key name="r:straggler" match="Summary/Check[@Id = 'straggler'][@For]
      [@Status = 'suspect' or @Status = 'invalid']" use="concat(generate-id(..), ' ', @For)"/>

  <func:function name="r:is-straggler">
    <xsl:param name="load"/>
    <func:result select="boolean(key('r:straggler', concat(generate-id($load/..), ' ', $load/@Name)))"/>
  </func:function>

  <!-- What is wrong with a target, in a few words. -->
  <func:function name="r:load-remark">
    <xsl:param name="load"/>
    <xsl:variable name="errors" select="r:value($load/.., concat($load/@Name, '.errors'))"/>
    <func:result select="normalize-space(concat(
        f:if(r:is-straggler($load), 'STRAGGLER '),
        f:if($errors &gt; 0, f:plural($errors, 'error'))))"/>
  </func:function>

  <!-- For each run its `each` worst targets, and then all together. Errors and stragglers are
       worst, then a target that did nothing, then the longest mean latency, then the lowest rate. -->
  <xsl:template name="r:ranked-table">
    <xsl:param name="chosen"/>
    <xsl:param name="each"/>
    <xsl:variable name="timed"
        select="boolean($chosen/Metric[@Name = 'mean' or substring-after(@Name, '.') = 'mean'])"/>
    <xsl:variable name="labelled" select="$timed and $chosen/Load[not(@Scenarios)]/@OpenLoop = 'true'"/>
    <xsl:variable name="several" select="count($chosen) &gt; 1"/>
    <table omitted="{count($chosen/Load[not(@Scenarios)][position() &gt; $each])}">
      <row>
        <xsl:if test="$several"><cell left="">Run</cell></xsl:if>
        <cell left="">Target, worst first</cell><cell left="">I/O</cell><cell>IOPS</cell>
        <cell>Throughput</cell>
        <xsl:if test="$timed">
          <cell>Mean</cell><cell>p50</cell><cell>p99</cell><cell>Max</cell>
        </xsl:if>
        <xsl:if test="$labelled"><cell left="">Time</cell></xsl:if>
        <cell left=""/>
      </row>
      <xsl:for-each select="$chosen">
        <xsl:variable name="run" select="f:if($several, f:or(r:run-label(.), position()))"/>
        <xsl:for-each select="r:block-rows(.)">
          <xsl:sort select="boolean(self::Summary)"/>
          <xsl:sort select="not(r:load-remark(self::Load))"/>
          <xsl:sort select="r:lead-figure(self::Load, '') &gt; 0"/>
          <xsl:sort select="r:lead-figure(self::Load, 'mean')" data-type="number" order="descending"/>
          <xsl:sort select="r:lead-figure(self::Load, '')" data-type="number"/>
          <xsl:if test="position() &lt;= $each or self::Summary">
            <xsl:call-template name="r:ranked-row">
              <xsl:with-param name="run" select="$run"/>
              <xsl:with-param name="timed" select="$timed"/>
              <xsl:with-param name="labelled" select="$labelled"/>
            </xsl:call-template>
          </xsl:if>
        </xsl:for-each>
      </xsl:for-each>
    </table>
  </xsl:template>

  <!-- A measure of a target's reads and writes, or of what it did instead. Without one, the rate. -->
  <func:function name="r:lead-figure">
    <xsl:param name="load"/>
    <xsl:param name="measure"/>
    <xsl:variable name="prefix" select="concat($load/@Name, '.')"/>
    <xsl:variable name="lead" select="r:lead-operation($load/.., $prefix)"/>
    <func:result select="sum(r:value($load/.., concat($prefix,
        r:metric-of($lead, f:or($measure, f:or($lead/@rate, 'iops'))))))"/>
  </func:function>

  <!-- The context is a Load, or the Summary for all its targets together. -->
  <xsl:template name="r:ranked-row">
    <xsl:param name="run"/>
    <xsl:param name="timed"/>
    <xsl:param name="labelled"/>
    <xsl:variable name="summary" select="ancestor-or-self::Summary"/>
    <xsl:variable name="prefix" select="f:if(self::Load, concat(@Name, '.'))"/>
    <xsl:variable name="lead" select="r:lead-operation($summary, $prefix)"/>
    <xsl:variable name="name" select="concat($prefix, r:metric-of($lead, ''))"/>
    <xsl:variable name="remark" select="r:load-remark(self::Load)"/>
    <row>
      <xsl:if test="self::Summary or $remark">
        <xsl:attribute name="mark"><xsl:value-of select="f:if($remark, 'straggler', 'sum')"/></xsl:attribute>
      </xsl:if>
      <xsl:if test="$run"><cell left=""><xsl:value-of select="$run"/></cell></xsl:if>
      <cell left="">
        <xsl:value-of select="f:if(self::Load, r:target-label(.), f:if(Load, 'all', $none))"/>
      </cell>
      <cell left="">
        <xsl:value-of select="f:if($summary/@Seconds &gt; 0, f:or($lead, 'all'), $summary/@End)"/>
      </cell>
      <cell>
        <xsl:value-of select="f:figure(r:value($summary, concat($prefix, r:rate-of($lead))))"/>
      </cell>
      <cell>
        <xsl:value-of
            select="f:bandwidth(r:value($summary, concat($name, 'mibps'))[not($lead/@no-bytes)])"/>
      </cell>
      <xsl:if test="$timed">
        <xsl:call-template name="latency-cells">
          <xsl:with-param name="holder" select="$summary"/>
          <xsl:with-param name="prefix" select="$name"/>
        </xsl:call-template>
      </xsl:if>
      <xsl:if test="$labelled">
        <cell left=""><xsl:value-of select="r:basis(self::Load | Load)"/></cell>
      </xsl:if>
      <cell left=""><xsl:value-of select="$remark"/></cell>
    </row>
  </xsl:template>

  <!-- For stylesheets of your own. r:operations gives those of a run, whatever they are. -->
  <xsl:variable name="operations" select="$r:known-operations"/>

  <!-- The context is a Load, or the Summary for all its targets together. -->
  <xsl:template name="load-rows">
    <xsl:param name="summary"/>
    <xsl:param name="run"/>
    <xsl:param name="timed"/>
    <xsl:param name="labelled"/>
    <xsl:variable name="straggler" select="r:is-straggler(self::Load)"/>
    <xsl:variable name="basis" select="r:basis(self::Load | Load)"/>
    <xsl:variable name="prefix" select="f:if(self::Load, concat(@Name, '.'))"/>
    <xsl:variable name="target"
        select="f:if(self::Load, r:target-label(.), f:if(Load, 'all', $none))"/>
    <xsl:variable name="used" select="r:operations-done($summary[$prefix], $prefix)
        | r:lead-operation($summary[not($prefix)])"/>
    <!-- A row with the attribute sum is of reads and writes together. -->
    <xsl:variable name="lines">
      <xsl:copy-of select="$used"/>
      <xsl:if test="$used[@transfer][2] or not($used)">
        <op sum="" rate="iops">
          <xsl:value-of select="f:if($summary/@Seconds &gt; 0, f:if($used, 'both', 'all'),
              $summary/@End)"/>
        </op>
      </xsl:if>
    </xsl:variable>
    <xsl:for-each select="exsl:node-set($lines)/op">
      <xsl:variable name="name" select="concat($prefix, r:metric-of(self::*[not(@sum)], ''))"/>
      <row>
        <xsl:if test="not($prefix)"><xsl:attribute name="mark">sum</xsl:attribute></xsl:if>
        <xsl:if test="$straggler"><xsl:attribute name="mark">straggler</xsl:attribute></xsl:if>
        <xsl:if test="$run"><cell left=""><xsl:value-of select="$run"/></cell></xsl:if>
        <cell left=""><xsl:value-of select="$target"/></cell>
        <cell left=""><xsl:value-of select="."/></cell>
        <cell><xsl:value-of select="f:figure(r:value($summary, concat($name, @rate)))"/></cell>
        <cell>
          <xsl:value-of select="f:bandwidth(r:value($summary,
                  concat($name, 'mibps'))[not(current()/@no-bytes)])"/>
        </cell>
        <xsl:if test="$timed">
          <xsl:call-template name="latency-cells">
            <xsl:with-param name="holder" select="$summary"/>
            <xsl:with-param name="prefix" select="$name"/>
          </xsl:call-template>
        </xsl:if>
        <xsl:if test="$labelled">
          <cell left="">
            <xsl:value-of select="f:if(r:value($summary, concat($name, 'mean')),
                f:if(@never-due and not($summary/Load[@Replays]
                    [not($prefix) or concat(@Name, '.') = $prefix]), 'service', $basis))"/>
          </cell>
        </xsl:if>
      </row>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="latency-cells">
    <xsl:param name="holder"/>
    <xsl:param name="prefix" select="''"/>
    <cell><xsl:value-of select="f:time(r:value($holder, concat($prefix, 'mean')))"/></cell>
    <cell><xsl:value-of select="f:time(r:value($holder, concat($prefix, 'p50')))"/></cell>
    <cell><xsl:value-of select="f:time(r:value($holder, concat($prefix, 'p99')))"/></cell>
    <cell><xsl:value-of select="f:time(r:value($holder, concat($prefix, 'max')))"/></cell>
  </xsl:template>

  <xsl:key name="on-path" match="Load" use="concat(generate-id(..), ' ', @Path)"/>

  <!-- The Load elements of a run that have the Path of one of its children. -->
  <func:function name="r:on-same-path">
    <xsl:param name="child"/>
    <func:result select="key('on-path', concat(generate-id($child/..), ' ', $child/@Path))"/>
  </func:function>

  <!-- A target goes by the name that its profile gave it, or else by its path. -->
  <func:function name="r:target-label">
    <xsl:param name="load"/>
    <xsl:variable name="number" select="substring-after($load/@Name, 'target')"/>
    <xsl:variable name="unnamed"
        select="starts-with($load/@Name, 'target') and f:is-number($number)"/>
    <func:result select="f:if($unnamed, concat(f:one-line($load/@Path),
            f:if(r:on-same-path($load)[2], concat(' (', $number, ')'))), $load/@Name)"/>
  </func:function>

  <!-- An experiment's own table, cut to `rows`. -->
  <xsl:template name="points-table">
    <xsl:param name="rows"/>
    <xsl:variable name="columns" select="Table/Column"/>
    <table omitted="{count(Table/Row) - count($rows)}">
      <xsl:for-each select="Table[Column] | $rows">
        <row>
          <xsl:if test="@Mark">
            <xsl:attribute name="mark"><xsl:value-of select="@Mark"/></xsl:attribute>
          </xsl:if>
          <xsl:apply-templates select="Column | Cell" mode="r:cell">
            <xsl:with-param name="columns" select="$columns"/>
          </xsl:apply-templates>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <xsl:key name="r:target-rows" match="TargetTable/Row" use="concat(generate-id(..), ' ', @Point)"/>

  <!-- The targets of the Experiment in context, if it has several. Each point lists its worst first.
       Past `most` rows, those that fail come first, then those in doubt, then the worst of each
       point in turn. -->
  <xsl:template name="r:targets-table">
    <xsl:param name="most" select="count(TargetTable/Row)"/>
    <xsl:for-each select="TargetTable">
      <xsl:variable name="id" select="generate-id()"/>
      <xsl:variable name="columns" select="Column"/>
      <xsl:variable name="cut" select="count(Row) &gt; $most"/>
      <xsl:variable name="candidates">
        <xsl:for-each select="set:distinct(Row/@Point)">
          <xsl:for-each select="key('r:target-rows', concat($id, ' ', .))[position() &lt;= $most]">
            <Row rank="{position()}"><xsl:copy-of select="@* | Cell"/></Row>
          </xsl:for-each>
        </xsl:for-each>
      </xsl:variable>
      <table omitted="{f:max(count(Row) - $most, 0)}">
        <row>
          <xsl:apply-templates select="Column" mode="r:cell">
            <xsl:with-param name="columns" select="$columns"/>
          </xsl:apply-templates>
        </row>
        <xsl:for-each select="exsl:node-set($candidates)/Row">
          <xsl:sort select="$cut * (4 * (@Verdict = 'fail') + 2 * (@Verdict = 'inconclusive')
              + (@Brief = 'true'))" data-type="number" order="descending"/>
          <xsl:sort select="$cut * @rank" data-type="number"/>
          <xsl:if test="position() &lt;= $most">
            <row>
              <xsl:if test="@Verdict = 'fail'"><xsl:attribute name="mark">straggler</xsl:attribute></xsl:if>
              <xsl:apply-templates select="Cell" mode="r:cell">
                <xsl:with-param name="columns" select="$columns"/>
              </xsl:apply-templates>
            </row>
          </xsl:if>
        </xsl:for-each>
      </table>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Column | Cell" mode="r:cell">
    <xsl:param name="columns"/>
    <xsl:variable name="at" select="position()"/>
    <cell>
      <xsl:if test="$columns[$at]/@Numeric != 'true'"><xsl:attribute name="left"/></xsl:if>
      <xsl:for-each select="@Role"><xsl:attribute name="role"><xsl:value-of select="."/></xsl:attribute></xsl:for-each>
      <!-- Release 1.0 gave the margins a heading, which says less than their ±. -->
      <xsl:value-of select="f:if(not($f:for-people and self::Column = '95%'), .)"/>
    </cell>
  </xsl:template>

  <xsl:template name="differences-table">
    <table>
      <row><cell left="">Differs</cell><cell left="">Baseline</cell><cell left="">Now</cell></row>
      <xsl:for-each select="Baseline/Difference">
        <row>
          <cell left=""><xsl:value-of select="concat(@In, ': ', @Name)"/></cell>
          <cell left=""><xsl:value-of select="f:or(@Baseline, $none)"/></cell>
          <cell left=""><xsl:value-of select="f:or(@Current, $none)"/></cell>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <!-- Of several runs on many hosts, the one to show: the first with a straggler, or else the
       last. -->
  <func:function name="r:hosts-run">
    <xsl:param name="chosen"/>
    <func:result select="($chosen[Rank/@Straggler = 'true'] | $chosen[Rank][last()])[1]"/>
  </func:function>

  <func:function name="r:hosts-title">
    <xsl:param name="summary"/>
    <xsl:variable name="label" select="r:run-label($summary)"/>
    <func:result select="concat(f:plural(count($summary/Rank), 'rank'), ' on ',
        f:plural(count(set:distinct($summary/Rank/@Host)), 'host'),
        f:if($label, concat(' (', $label, ')')),
        f:if($summary/@StartSkewMilliseconds,
            concat(', started within ', f:time($summary/@StartSkewMilliseconds))))"/>
  </func:function>

  <!-- What is wrong with a rank, in a few words. -->
  <func:function name="r:rank-remark">
    <xsl:param name="rank"/>
    <func:result select="normalize-space(concat(f:if($rank/@Straggler = 'true', 'STRAGGLER '),
            f:if($rank/@End != 'complete', concat($rank/@End, ' ')),
            f:join(set:distinct($rank/Check[@Status = 'suspect' or @Status = 'invalid']
            /@Id[. != 'straggler' or ../@For]))))"/>
  </func:function>

  <!-- The ranks of the Summary in context. Past `most`, stragglers and the slowest are kept. -->
  <xsl:template name="hosts-table">
    <xsl:param name="most" select="count(Rank)"/>
    <xsl:variable name="cut" select="count(Rank) &gt; $most"/>
    <xsl:variable name="scenarios" select="boolean(Load/@Scenarios)"/>
    <xsl:variable name="lead" select="r:lead-operation(self::*[not($scenarios)])"/>
    <xsl:variable name="rate" select="f:if($scenarios, 'ops', r:rate-of($lead))"/>
    <xsl:variable name="timed" select="boolean(r:value(., r:metric-of($lead, 'mean')))"/>
    <xsl:variable name="best" select="math:max(r:value(Rank, $rate))"/>
    <table omitted="{f:max(count(Rank) - $most, 0)}">
      <row>
        <cell>Rank</cell><cell left="">Host</cell>
        <cell><xsl:value-of select="f:if($scenarios, 'Ops/s', 'IOPS')"/></cell><cell>Of best</cell>
        <cell>Throughput</cell>
        <xsl:if test="$timed"><cell>Mean</cell><cell>p99</cell></xsl:if>
        <cell left=""/>
      </row>
      <xsl:for-each select="Rank">
        <xsl:sort select="$cut and @Straggler = 'true'" order="descending"/>
        <xsl:sort select="$cut * sum(r:value(., $rate))" data-type="number"/>
        <xsl:if test="position() &lt;= $most">
          <row>
            <xsl:if test="@Straggler = 'true'">
              <xsl:attribute name="mark">straggler</xsl:attribute>
            </xsl:if>
            <cell><xsl:value-of select="@Id"/></cell>
            <cell left=""><xsl:value-of select="@Host"/></cell>
            <cell><xsl:value-of select="r:shown(., $rate)"/></cell>
            <xsl:variable name="share"
                select="round(100 * f:ratio(sum(r:value(., $rate)), $best))"/>
            <cell share="{$share}"><xsl:value-of select="concat($share, '%')"/></cell>
            <cell>
              <xsl:choose>
                <xsl:when test="$scenarios and not(../Load[not(@Scenarios)])">
                  <xsl:value-of select="f:bandwidth(r:scenario-figures(.)[@bytes &gt; 0]/@mibps)"/>
                </xsl:when>
                <xsl:otherwise>
                  <xsl:value-of select="r:shown(., r:metric-of($lead, 'mibps'))"/>
                </xsl:otherwise>
              </xsl:choose>
            </cell>
            <xsl:if test="$timed">
              <cell><xsl:value-of select="r:shown(., r:metric-of($lead, 'mean'))"/></cell>
              <cell><xsl:value-of select="r:shown(., r:metric-of($lead, 'p99'))"/></cell>
            </xsl:if>
            <cell left=""><xsl:value-of select="r:rank-remark(.)"/></cell>
          </row>
        </xsl:if>
      </xsl:for-each>
    </table>
  </xsl:template>
</xsl:stylesheet>
