<?xml version="1.0" encoding="UTF-8"?>
<!-- The tables of targets with Scenarios, as trees like those of tables.xsl, with which this comes.
     Each is first a list of line elements, which have the attributes of r:scenario-figures, so that
     a column that no line fills can be left out. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl str f r">

  <!-- Of several runs, a table with a row for each. Then one of the scenarios and one of the
       operations, or if there are too many targets for `most` rows, one of the targets. -->
  <xsl:template name="r:scenario-tables">
    <xsl:param name="chosen"/>
    <xsl:param name="most"/>
    <xsl:variable name="loads" select="$chosen/Load[@Scenarios]"/>
    <xsl:variable name="several" select="boolean($chosen[2])"/>
    <xsl:variable name="shared" select="boolean($chosen/Load[@Scenarios][2])"/>
    <xsl:if test="$loads and $several">
      <xsl:call-template name="r:scenario-runs-table">
        <xsl:with-param name="chosen" select="$chosen"/>
      </xsl:call-template>
    </xsl:if>
    <xsl:choose>
      <xsl:when test="$shared
          and count(str:tokenize(f:join($loads/@Scenarios, ' '))) + 2 * count($loads) &gt; $most">
        <xsl:call-template name="r:scenario-targets-table">
          <xsl:with-param name="chosen" select="$chosen"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:when test="$loads">
        <xsl:if test="not($several) or $shared or $loads[contains(@Scenarios, ' ')]">
          <xsl:call-template name="r:lines-table">
            <xsl:with-param name="heading" select="'Scenario'"/>
            <xsl:with-param name="lines">
              <xsl:apply-templates select="$loads" mode="r:scenario-lines">
                <xsl:with-param name="several" select="$several"/>
              </xsl:apply-templates>
            </xsl:with-param>
          </xsl:call-template>
        </xsl:if>
        <xsl:call-template name="r:lines-table">
          <xsl:with-param name="heading" select="'Operation'"/>
          <xsl:with-param name="lines">
            <xsl:apply-templates select="$loads" mode="r:operation-lines">
              <xsl:with-param name="several" select="$several"/>
            </xsl:apply-templates>
          </xsl:with-param>
        </xsl:call-template>
      </xsl:when>
    </xsl:choose>
  </xsl:template>

  <!-- A run that measured nothing has its row here, unless a table of block targets has it. -->
  <xsl:template name="r:scenario-runs-table">
    <xsl:param name="chosen"/>
    <xsl:variable name="blocks" select="boolean($chosen/Load[not(@Scenarios)])"/>
    <xsl:call-template name="r:lines-table">
      <xsl:with-param name="heading" select="'Time span'"/>
      <xsl:with-param name="lines">
        <xsl:for-each select="$chosen[Load/@Scenarios or not(Load or $blocks)]">
          <line name="{r:run-name(.)}" remark="{normalize-space(concat(@End[. != 'complete'], ' ',
              r:starved-remark(Load)))}">
            <xsl:if test="Load">
              <xsl:copy-of select="r:scenario-figures(.)/@*"/>
              <xsl:attribute name="basis"><xsl:value-of select="r:scenario-basis(Load)"/></xsl:attribute>
            </xsl:if>
          </line>
        </xsl:for-each>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <!-- In the order of r:ranked-table, but with all targets together first, since the end may be
       cut. -->
  <xsl:template name="r:scenario-targets-table">
    <xsl:param name="chosen"/>
    <xsl:call-template name="r:lines-table">
      <xsl:with-param name="heading" select="'Target, worst first'"/>
      <xsl:with-param name="lines">
        <xsl:for-each select="$chosen[Load/@Scenarios]">
          <xsl:variable name="run" select="f:if($chosen[2], r:run-name(.))"/>
          <xsl:if test="not($run)">
            <line name="all" mark="sum" basis="{r:scenario-basis(Load)}">
              <xsl:copy-of select="r:scenario-figures(.)/@*"/>
            </line>
          </xsl:if>
          <xsl:for-each select="Load[@Scenarios]">
            <xsl:sort select="not(r:load-remark(.))"/>
            <xsl:sort select="r:value(.., concat(@Name, '.count')) &gt; 0"/>
            <xsl:sort select="sum(r:value(.., concat(@Name, '.mean')))" data-type="number"
                order="descending"/>
            <xsl:sort select="sum(r:value(.., concat(@Name, '.ops')))" data-type="number"/>
            <line run="{$run}" name="{r:target-label(.)}"><xsl:call-template name="r:load-line"/></line>
          </xsl:for-each>
        </xsl:for-each>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <func:function name="r:run-name">
    <xsl:param name="summary"/>
    <func:result select="f:or(r:run-label($summary), concat('time span ', $summary/@Span))"/>
  </func:function>

  <func:function name="r:starved-remark">
    <xsl:param name="loads"/>
    <func:result select="f:if($loads/@Starved &gt; 0,
        concat(f:count(sum($loads/@Starved)), ' starved'))"/>
  </func:function>

  <func:function name="r:scenario-basis">
    <xsl:param name="loads"/>
    <func:result select="r:basis($loads[@Scenarios])"/>
  </func:function>

  <!-- The attributes of the line for all scenarios of the Load in context. -->
  <xsl:template name="r:load-line">
    <xsl:copy-of select="r:scenario-figures(.., .)/@*"/>
    <xsl:attribute name="basis"><xsl:value-of select="r:basis(.)"/></xsl:attribute>
    <xsl:attribute name="service">
      <xsl:value-of select="r:value(.., concat(@Name, '.service.mean'))"/>
    </xsl:attribute>
    <xsl:attribute name="remark">
      <xsl:value-of select="normalize-space(concat(r:load-remark(.), ' ', r:starved-remark(.)))"/>
    </xsl:attribute>
    <xsl:if test="r:load-remark(.)"><xsl:attribute name="mark">straggler</xsl:attribute></xsl:if>
  </xsl:template>

  <!-- The attributes of the line for the scenario or operation whose name is the context. -->
  <xsl:template name="r:named-line">
    <xsl:param name="load"/>
    <xsl:variable name="prefix" select="concat($load/@Name, '.', ., '.')"/>
    <xsl:variable name="own" select="r:metrics-like($load/.., $prefix)[starts-with(@Name, $prefix)]"/>
    <xsl:variable name="errors" select="$own[@Name = concat($prefix, 'errors')]/@Value"/>
    <xsl:attribute name="name"><xsl:value-of select="."/></xsl:attribute>
    <xsl:attribute name="rate">
      <xsl:value-of select="$own[@Name = concat($prefix, 'ops')]/@Value"/>
    </xsl:attribute>
    <xsl:for-each select="$own[contains(' count bytes mibps mean p50 p99 max ',
        concat(' ', substring-after(@Name, $prefix), ' '))]">
      <xsl:attribute name="{substring-after(@Name, $prefix)}">
        <xsl:value-of select="@Value"/>
      </xsl:attribute>
    </xsl:for-each>
    <xsl:choose>
      <xsl:when test="r:is-scenario($load, .)">
        <xsl:attribute name="basis"><xsl:value-of select="r:basis($load)"/></xsl:attribute>
        <xsl:attribute name="service">
          <xsl:value-of select="$own[@Name = concat($prefix, 'service.mean')]/@Value"/>
        </xsl:attribute>
      </xsl:when>
      <xsl:when test="$errors &gt; 0">
        <xsl:attribute name="remark"><xsl:value-of select="f:plural($errors, 'error')"/></xsl:attribute>
        <xsl:attribute name="mark">straggler</xsl:attribute>
      </xsl:when>
    </xsl:choose>
  </xsl:template>

  <xsl:template match="Load" mode="r:scenario-lines">
    <xsl:param name="several"/>
    <xsl:variable name="load" select="."/>
    <xsl:variable name="run" select="f:if($several, r:run-name(..))"/>
    <xsl:variable name="target" select="f:if(../Load[2], r:target-label(.))"/>
    <xsl:variable name="names" select="str:tokenize(@Scenarios)"/>
    <line run="{$run}" target="{$target}" name="{f:if($names[2], '(all)', $names)}">
      <xsl:if test="$names[2]"><xsl:attribute name="mark">sum</xsl:attribute></xsl:if>
      <xsl:call-template name="r:load-line"/>
    </line>
    <xsl:for-each select="$names[last() &gt; 1]">
      <line run="{$run}" target="{$target}">
        <xsl:call-template name="r:named-line">
          <xsl:with-param name="load" select="$load"/>
        </xsl:call-template>
      </line>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Load" mode="r:operation-lines">
    <xsl:param name="several"/>
    <xsl:variable name="load" select="."/>
    <xsl:variable name="run" select="f:if($several, r:run-name(..))"/>
    <xsl:variable name="target" select="f:if(../Load[2], r:target-label(.))"/>
    <xsl:for-each select="r:file-operations(.)">
      <line run="{$run}" target="{$target}">
        <xsl:call-template name="r:named-line">
          <xsl:with-param name="load" select="$load"/>
        </xsl:call-template>
      </line>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="r:lines-table">
    <xsl:param name="heading"/>
    <xsl:param name="lines"/>
    <xsl:variable name="all" select="exsl:node-set($lines)/line"/>
    <xsl:variable name="runs" select="$all/@run != ''"/>
    <xsl:variable name="targets" select="$all/@target != ''"/>
    <xsl:variable name="moves" select="$all/@bytes &gt; 0"/>
    <xsl:variable name="passes" select="$all/@seconds != ''"/>
    <xsl:variable name="timed" select="$all/@mean != ''"/>
    <xsl:variable name="labelled" select="$timed and $all/@basis != 'service'"/>
    <xsl:variable name="served" select="$all/@service != ''"/>
    <xsl:variable name="remarks" select="$all/@remark != ''"/>
    <xsl:if test="$all">
      <table apart="">
        <row>
          <xsl:if test="$runs"><cell left="">Time span</cell></xsl:if>
          <xsl:if test="$targets"><cell left="">Target</cell></xsl:if>
          <cell left=""><xsl:value-of select="$heading"/></cell>
          <cell>Ops/s</cell>
          <xsl:if test="$moves"><cell>Throughput</cell></xsl:if>
          <xsl:if test="$passes"><cell>Done in</cell></xsl:if>
          <xsl:if test="$timed">
            <cell>Mean</cell><cell>p50</cell><cell>p99</cell><cell>Max</cell>
          </xsl:if>
          <xsl:if test="$labelled"><cell left="">Time</cell></xsl:if>
          <xsl:if test="$served"><cell>Mean service</cell></xsl:if>
          <cell>Count</cell>
          <xsl:if test="$remarks"><cell left=""/></xsl:if>
        </row>
        <xsl:for-each select="$all">
          <row>
            <xsl:copy-of select="@mark"/>
            <xsl:if test="$runs"><cell left=""><xsl:value-of select="@run"/></cell></xsl:if>
            <xsl:if test="$targets"><cell left=""><xsl:value-of select="@target"/></cell></xsl:if>
            <cell left=""><xsl:value-of select="@name"/></cell>
            <cell><xsl:value-of select="f:figure(@rate)"/></cell>
            <xsl:if test="$moves">
              <cell><xsl:value-of select="f:bandwidth(@mibps[../@bytes &gt; 0])"/></cell>
            </xsl:if>
            <xsl:if test="$passes"><cell><xsl:value-of select="f:time(@seconds * 1000)"/></cell></xsl:if>
            <xsl:if test="$timed">
              <cell><xsl:value-of select="f:time(@mean)"/></cell>
              <cell><xsl:value-of select="f:time(@p50)"/></cell>
              <cell><xsl:value-of select="f:time(@p99)"/></cell>
              <cell><xsl:value-of select="f:time(@max)"/></cell>
            </xsl:if>
            <xsl:if test="$labelled">
              <cell left=""><xsl:value-of select="@basis[../@mean != '']"/></cell>
            </xsl:if>
            <xsl:if test="$served"><cell><xsl:value-of select="f:time(@service)"/></cell></xsl:if>
            <cell><xsl:value-of select="f:count(@count)"/></cell>
            <xsl:if test="$remarks"><cell left=""><xsl:value-of select="@remark"/></cell></xsl:if>
          </row>
        </xsl:for-each>
      </table>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
