<?xml version="1.0" encoding="UTF-8"?>
<!-- The charts of a run with several targets. Their rates can be a thousand times apart, so each
     has a panel with scales of its own. Colour tells the target, and the dashes the operation.
     Comes with html-run.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set f r x">

  <!-- Targets take the colours in the order in which the page first draws them, so that one keeps
       its colour from one time span to the next. -->
  <xsl:variable name="x:drawn-tree">
    <xsl:for-each select="set:distinct($runs[position() &lt;= 200]/Summary[Load[2]]/@Span)
        [position() &lt;= 8]">
      <xsl:for-each select="x:drawn-loads(../Load)">
        <target><xsl:value-of select="r:target-label(.)"/></target>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="x:drawn" select="set:distinct(exsl:node-set($x:drawn-tree)/target)"/>

  <!-- As many as there are colours, and stragglers before any other. -->
  <func:function name="x:drawn-loads">
    <xsl:param name="loads"/>
    <xsl:variable name="slow" select="$loads[r:is-straggler(.)][position() &lt;= $most-lines]"/>
    <func:result select="$slow
        | set:difference($loads, $slow)[position() &lt;= $most-lines - count($slow)]"/>
  </func:function>

  <func:function name="x:target-colour">
    <xsl:param name="load"/>
    <xsl:variable name="own" select="$x:drawn[. = r:target-label($load)]"/>
    <func:result select="concat('s', 1 + f:if($own, count(set:leading($x:drawn, $own)),
        count($load/preceding-sibling::Load)) mod $most-lines)"/>
  </func:function>

  <!-- The context is the Summary. -->
  <xsl:template name="x:target-panels">
    <xsl:param name="loads"/>
    <xsl:variable name="axis"><xsl:call-template name="time-axis"/></xsl:variable>
    <xsl:for-each select="x:drawn-loads($loads)">
      <xsl:sort select="not(r:is-straggler(.))"/>
      <xsl:call-template name="x:target-panel">
        <xsl:with-param name="axis" select="$axis"/>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:if test="$loads/Series">
      <p class="aside">
        <xsl:value-of select="concat('Each target has scales of its own: compare the numbers, not ',
            'the heights. Those of latency may be logarithmic.',
            f:if($loads[$most-lines + 1], concat(' Only ', $most-lines, ' of the ',
                f:count(count($loads)), ' targets are drawn.')))"/>
      </p>
    </xsl:if>
  </xsl:template>

  <!-- The context is a Load. -->
  <xsl:template name="x:target-panel">
    <xsl:param name="axis"/>
    <xsl:variable name="load" select="."/>
    <xsl:variable name="done" select="r:operations-done(parent::*[not($load/@Scenarios)], concat(@Name, '.'))"/>
    <xsl:variable name="transfers" select="$done[@transfer]"/>
    <!-- A target that only reads, or only writes, stores that as its total. -->
    <xsl:variable name="lines" select="(Series | Curve)[@Op = 'scenario:*' or @Op = $done
        or @Op = 'total' and not($load/@Scenarios) and not(x:is-split($load))
            and ($transfers or not($done))]"/>
    <xsl:variable name="id" select="translate(@Name, '&lt;&amp;', '')"/>
    <xsl:variable name="noun" select="f:if(@Scenarios, 'scenario', 'request')"/>
    <xsl:variable name="charts">
      <plot id="rate:{$id}" class="short small" unit="count" x-title="time into the run"
          title="{f:if(@Scenarios, 'Scenarios/s', 'IOPS')}"
          note="{f:if(@Scenarios, 'whole pieces of work', 'requests a second')}">
        <xsl:copy-of select="$axis"/>
        <xsl:apply-templates select="$lines[self::Series]" mode="x:panel">
          <xsl:with-param name="list" select="'Iops'"/>
          <xsl:with-param name="total" select="$transfers"/>
        </xsl:apply-templates>
      </plot>
      <plot id="latency:{$id}" class="short small" unit="ms" scale="either"
          x-title="time into the run" title="Mean latency"
          note="{f:if(@OpenLoop = 'true', 'from when each was due', concat('time for one ', $noun))}">
        <xsl:copy-of select="$axis"/>
        <xsl:apply-templates select="$lines[self::Series]" mode="x:panel">
          <xsl:with-param name="list" select="'Mean'"/>
          <xsl:with-param name="total" select="$transfers"/>
        </xsl:apply-templates>
      </plot>
      <plot id="percentiles:{$id}" class="short small" unit="ms" scale="log"
          title="By percentile" note="latency, slowest last" x-title="share of {$noun}s at least this fast">
        <xsl:call-template name="percentile-axis">
          <xsl:with-param name="curves" select="$lines[self::Curve]"/>
        </xsl:call-template>
        <xsl:apply-templates select="$lines[self::Curve]" mode="x:panel">
          <xsl:with-param name="total" select="$transfers"/>
        </xsl:apply-templates>
      </plot>
      <xsl:if test="@Scenarios">
        <plot id="throughput:{$id}" class="short small" unit="mibps" title="Throughput"
            note="data moved in a second" x-title="time into the run">
          <xsl:copy-of select="$axis"/>
          <xsl:apply-templates select="Series[@Op = 'read' or @Op = 'write' or @Op = 'copy']"
              mode="x:panel">
            <xsl:with-param name="list" select="'MiBps'"/>
          </xsl:apply-templates>
        </plot>
      </xsl:if>
    </xsl:variable>
    <xsl:variable name="figures">
      <xsl:apply-templates select="exsl:node-set($charts)/*" mode="draw"/>
    </xsl:variable>
    <xsl:if test="string($figures)">
      <div class="card panel{f:if(@Scenarios, ' four')} {x:target-colour(.)}">
        <h3><i class="spot"/><xsl:value-of select="r:target-label(.)"/></h3>
        <xsl:copy-of select="$figures"/>
      </div>
    </xsl:if>
  </xsl:template>

  <!-- `total` is what the line of that name consists of. -->
  <xsl:template match="Series | Curve" mode="x:panel">
    <xsl:param name="list"/>
    <xsl:param name="total" select="/.."/>
    <xsl:variable name="name" select="f:if(@Op = 'total', f:or(f:join($total, ' and '), 'I/O'),
        f:if(@Op = 'scenario:*', 'scenarios', @Op))"/>
    <series id="{translate(concat(../@Name, '.', @Op), '&lt;&amp;', '')}" label="{$name}" named=""
        class="{f:if($name = 'write', 'dashed', f:if($name = 'flush' or $name = 'copy', 'dotted',
            f:if($name = 'commit', 'faint', f:if($name != 'read' and ../Series[2] and not(../@Scenarios),
                'chained'))))}">
      <xsl:apply-templates select="." mode="points">
        <xsl:with-param name="list" select="$list"/>
        <xsl:with-param name="seconds" select="number(../../@Seconds)"/>
      </xsl:apply-templates>
    </series>
  </xsl:template>
</xsl:stylesheet>
