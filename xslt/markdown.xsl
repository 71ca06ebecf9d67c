<?xml version="1.0" encoding="UTF-8"?>
<!-- A comment for a pull request, in GitHub's Markdown: the verdict and answer, a table, and what
     casts doubt on them. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r x">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/result.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- A comment may hold 65,536 characters. -->
  <xsl:variable name="most-rows" select="100"/>

  <xsl:variable name="marks-tree">
    <xsl:for-each select="str:tokenize('\`*_[]&lt;&gt;|&amp;~#$@', '')">
      <mark from="{.}" to="\{.}"/>
    </xsl:for-each>
    <!-- These would make a link of the text around them. -->
    <mark from="://" to="\://"/>
    <mark from="www." to="www\."/>
  </xsl:variable>
  <xsl:variable name="marks" select="exsl:node-set($marks-tree)/mark"/>

  <!-- Text that stays text anywhere but at the start of a line. -->
  <func:function name="x:text">
    <xsl:param name="text"/>
    <func:result select="string(str:replace(f:one-line($text), $marks/@from, $marks/@to))"/>
  </func:function>

  <func:function name="x:paragraph">
    <xsl:param name="lead"/>
    <xsl:param name="text"/>
    <func:result select="f:if(string($text),
        concat($nl, '**', $lead, ':** ', x:text($text), $nl))"/>
  </func:function>

  <xsl:template match="/Results">
    <xsl:value-of select="concat('## Storage benchmark',
        f:if(string(System/ComputerName), concat(' on ', x:text(System/ComputerName))), $nl,
        x:paragraph('Profile', normalize-space(Profile/Description)))"/>
    <xsl:apply-templates select="$experiments"/>
    <xsl:if test="$plain-runs or not($experiments)"><xsl:call-template name="plain-runs"/></xsl:if>
    <xsl:if test="$summaries">
      <xsl:value-of select="x:paragraph('Trust', substring-after(r:trust-line($summaries), ' '))"/>
    </xsl:if>
    <xsl:call-template name="concerns"/>
    <xsl:for-each select="System/CommandLine">
      <xsl:value-of select="concat($nl, '**Command:**', $nl, $nl, '    ', f:shell(.), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="plain-runs">
    <xsl:value-of select="concat(f:if($experiments, concat($nl, '### Other time spans', $nl)),
        x:paragraph('Result', r:plain-answer($plain-runs)))"/>
    <xsl:if test="$plain-runs and not($spans[2] or $spans/Targets/Target[2])">
      <xsl:value-of select="x:paragraph('Workload', r:workload($spans/Targets/Target))"/>
    </xsl:if>
    <xsl:variable name="table">
      <xsl:if test="$plain-runs/@Seconds &gt; 0">
        <xsl:call-template name="runs-table">
          <xsl:with-param name="chosen" select="$plain-runs"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($table)/table"/>
    <xsl:apply-templates select="r:hosts-run($plain-runs)"/>
  </xsl:template>

  <xsl:template match="Experiment">
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <xsl:value-of select="concat(f:if($spans[2], concat($nl, '### ', x:text(@Name), $nl)),
        x:paragraph(f:if(@Verdict = 'none', 'Result', x:verdict(@Verdict)), Answer))"/>
    <xsl:for-each select="Note"><xsl:value-of select="x:paragraph('Note', .)"/></xsl:for-each>
    <xsl:for-each select="$own[Failure][last()]">
      <xsl:value-of select="x:paragraph('Error', r:ending(.))"/>
    </xsl:for-each>
    <xsl:for-each select="Requirement">
      <xsl:value-of select="concat(f:if(position() = 1, $nl), '- ', x:verdict(@Verdict), ': ',
          x:text(.), $nl)"/>
    </xsl:for-each>
    <xsl:variable name="tables">
      <xsl:if test="Baseline/Difference"><xsl:call-template name="differences-table"/></xsl:if>
      <xsl:call-template name="points-table">
        <xsl:with-param name="rows"
            select="Table[not(Row[$most-rows + 1])]/Row | Table/Row[@Brief = 'true']"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($tables)/table[row[2]]"/>
    <xsl:apply-templates select="r:hosts-run($own)"/>
  </xsl:template>

  <func:function name="x:verdict">
    <xsl:param name="verdict"/>
    <func:result select="f:if($verdict = 'pass', '✅ Pass',
        f:if($verdict = 'fail', '❌ Fail', '❔ Inconclusive'))"/>
  </func:function>

  <xsl:template match="Summary">
    <xsl:variable name="table">
      <xsl:call-template name="hosts-table">
        <xsl:with-param name="most" select="$most-rows"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:value-of select="x:paragraph('Hosts', r:hosts-title(.))"/>
    <xsl:apply-templates select="exsl:node-set($table)/table"/>
  </xsl:template>

  <xsl:template name="concerns">
    <xsl:variable name="unchecked" select="set:distinct($concerns[@Status = 'not-checked']/@Id)"/>
    <xsl:for-each select="$concerns[@Status != 'not-checked']">
      <xsl:sort select="r:severity(@Status)" data-type="number"/>
      <xsl:if test="position() &lt;= $most-rows">
        <xsl:value-of select="concat(f:if(position() = 1, $nl), '- ⚠️ ', x:text(r:concern-line(.)),
            $nl)"/>
      </xsl:if>
    </xsl:for-each>
    <xsl:value-of select="x:paragraph('Not checked', f:join($unchecked))"/>
  </xsl:template>

  <xsl:template match="table">
    <xsl:variable name="omitted"
        select="sum(@omitted) + count(row[position() &gt; $most-rows + 1])"/>
    <xsl:value-of select="$nl"/>
    <xsl:for-each select="row[position() &lt;= $most-rows + 1]">
      <xsl:for-each select="cell">
        <xsl:variable name="strong" select="f:if(../@mark and normalize-space(), '**')"/>
        <xsl:value-of select="concat('| ', $strong, x:text(normalize-space()), $strong, ' ')"/>
      </xsl:for-each>
      <xsl:value-of select="concat('|', $nl)"/>
      <xsl:if test="position() = 1">
        <xsl:for-each select="cell">
          <xsl:value-of select="f:if(@left, '|:--', '|--:')"/>
        </xsl:for-each>
        <xsl:value-of select="concat('|', $nl)"/>
      </xsl:if>
    </xsl:for-each>
    <xsl:if test="$omitted &gt; 0">
      <xsl:value-of select="concat($nl, 'Left out: ', f:plural($omitted, 'more row'), '.', $nl)"/>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
