<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays the trees of tables.xsl out as HTML. Comes with html-parts.xsl.

     A table never scrolls sideways, which would hide its names or its verdicts. It tells the style
     sheet how much room it needs, and with less each row becomes a block: its names, and then each
     figure under its own heading. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set str f x">

  <!-- Text longer than this may wrap. A figure never does. -->
  <xsl:variable name="x:short" select="15"/>

  <!-- The first `names` columns say what a row is of. Unless told, they are those of text. -->
  <xsl:template match="table" mode="place">
    <xsl:param name="most" select="$most-rows"/>
    <xsl:param name="names" select="0"/>
    <xsl:variable name="omitted" select="sum(@omitted) + count(row[position() &gt; $most + 1])"/>
    <xsl:variable name="rows" select="row[position() &gt; 1 and position() &lt;= $most + 1]"/>
    <xsl:variable name="figure" select="row[1]/cell[not(@left)][1]"/>
    <xsl:variable name="tree">
      <xsl:apply-templates select="row[1]/cell" mode="x:column">
        <xsl:with-param name="rows" select="$rows"/>
        <xsl:with-param name="names"
            select="$names + not($names) * f:max(count($figure/preceding-sibling::cell), 1)"/>
      </xsl:apply-templates>
    </xsl:variable>
    <xsl:variable name="columns" select="exsl:node-set($tree)/column"/>
    <div class="table{f:if(row[26], ' long')}" tabindex="0"
        style="--needs:{round(8.4 * sum($columns/@letters) + 10 * count($columns) + 20)}px">
      <table>
        <thead>
          <tr>
            <xsl:for-each select="$columns">
              <th>
                <xsl:variable name="class" select="normalize-space(concat(f:if(@left, 'left'),
                    f:if(@long-heading, ' long'), f:if(@name, ' name'), f:if(@margin, ' pair')))"/>
                <xsl:if test="$class">
                  <xsl:attribute name="class"><xsl:value-of select="$class"/></xsl:attribute>
                </xsl:if>
                <xsl:value-of select="."/>
              </th>
            </xsl:for-each>
          </tr>
        </thead>
        <tbody>
          <xsl:for-each select="$rows">
            <xsl:variable name="cells" select="cell"/>
            <tr>
              <xsl:if test="@mark">
                <xsl:attribute name="class">
                  <xsl:value-of select="f:if(@mark = 'sum' or @mark = 'straggler', @mark, 'marked')"/>
                </xsl:attribute>
              </xsl:if>
              <xsl:for-each select="$columns">
                <xsl:apply-templates select="$cells[number(current()/@at)]" mode="place">
                  <xsl:with-param name="column" select="."/>
                </xsl:apply-templates>
              </xsl:for-each>
            </tr>
          </xsl:for-each>
        </tbody>
      </table>
    </div>
    <xsl:if test="row[26]">
      <p class="aside scroll">
        <xsl:value-of select="concat('Scroll the table to see ', f:count(count($rows)), ' rows.')"/>
      </p>
    </xsl:if>
    <xsl:if test="$omitted &gt; 0">
      <p class="aside">
        <xsl:value-of select="concat('Left out: ', f:plural($omitted, 'more row'), '.')"/>
      </p>
    </xsl:if>
  </xsl:template>

  <!-- Whether a heading is that of the intervals of the figures before it. They share a cell.
       Release 1.0 headed them 95%. -->
  <func:function name="x:is-margin">
    <xsl:param name="heading"/>
    <func:result select="$heading[not(@left)][. = '' or . = '95%']/preceding-sibling::cell
        and true()"/>
  </func:function>

  <!-- A column, with the letters that it is wide when all that may wrap has done so. -->
  <xsl:template match="cell" mode="x:column">
    <xsl:param name="rows"/>
    <xsl:param name="names"/>
    <xsl:variable name="at" select="position()"/>
    <xsl:variable name="margin" select="x:is-margin(following-sibling::cell[1])"/>
    <xsl:variable name="word" select="f:max(x:longest(str:tokenize(.)), 0)"/>
    <xsl:variable name="prose"
        select="boolean($rows/cell[$at][string-length() &gt; $x:short][not(x:leading-figure(.))])"/>
    <xsl:variable name="widths">
      <w><xsl:value-of select="f:min($word + 0.4, $x:short + 1)"/></w>
      <xsl:for-each select="set:distinct($rows/cell[$at] | $rows/cell[$at + 1][$margin])">
        <xsl:variable name="lead" select="x:leading-figure(.)"/>
        <xsl:variable name="length" select="string-length(f:or($lead, .))"/>
        <w>
          <xsl:value-of select="f:min($length, $x:short + 1) + 7 * boolean(@share)"/>
        </w>
        <xsl:if test="$lead">
          <w><xsl:value-of select="0.9 * x:longest(str:tokenize(substring-after(., $lead)))"/></w>
        </xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <xsl:if test="not(x:is-margin(.))">
      <column at="{$at}" letters="{math:max(exsl:node-set($widths)/w)}">
        <xsl:if test="@left or $prose"><xsl:attribute name="left"/></xsl:if>
        <xsl:if test="$at &lt;= $names"><xsl:attribute name="name"/></xsl:if>
        <xsl:if test="$margin"><xsl:attribute name="margin"/></xsl:if>
        <xsl:if test="$word &gt; $x:short"><xsl:attribute name="long-heading"/></xsl:if>
        <xsl:value-of select="."/>
      </column>
    </xsl:if>
  </xsl:template>

  <func:function name="x:longest">
    <xsl:param name="texts"/>
    <xsl:variable name="lengths">
      <xsl:for-each select="$texts"><n><xsl:value-of select="string-length()"/></n></xsl:for-each>
    </xsl:variable>
    <func:result select="math:max(exsl:node-set($lengths)/n)"/>
  </func:function>

  <!-- Of "2.5 ms ±2% (+5%)", the figure before what is said of it. Otherwise nothing. -->
  <func:function name="x:leading-figure">
    <xsl:param name="text"/>
    <xsl:variable name="lead" select="f:or(substring-before($text, ' ±'), substring-before($text, ' ('))"/>
    <func:result select="f:if(string-length($lead) &lt;= $x:short
        and f:is-number(substring(translate($lead, '+-', ''), 1, 1)), $lead)"/>
  </func:function>

  <xsl:template match="cell" mode="place">
    <xsl:param name="column" select="/.."/>
    <xsl:variable name="text" select="string()"/>
    <xsl:variable name="lead" select="(contains($text, ' (') or contains($text, ' ±'))
        and not($column/@name) and x:leading-figure($text)"/>
    <!-- A verdict stands beside a figure, or in the column that has no heading. -->
    <xsl:variable name="remark" select="substring($text, 1 div ($lead or $column[. = ''][not(@name)]))"/>
    <xsl:variable name="fails" select="contains($remark, 'FAIL') or contains($remark, 'INVALID')
        or starts-with($remark, 'fail')"/>
    <xsl:variable name="class" select="normalize-space(concat(
        substring('fail ', 1 div $fails),
        substring('suspect ', 1 div (not($fails) and contains($remark, 'inconclusive'))),
        substring('left', 1 div boolean(@left | $column/@left)),
        substring(' long', 1 div (not($lead) and string-length() &gt; $x:short)),
        substring(' name', 1 div boolean($column/@name)),
        substring(' noted', 1 div $lead), substring(' pair', 1 div boolean($column/@margin))))"/>
    <td>
      <xsl:if test="$class">
        <xsl:attribute name="class"><xsl:value-of select="$class"/></xsl:attribute>
      </xsl:if>
      <!-- A name in words needs no heading. -->
      <xsl:if test="string($column) and not($column/@name and $column/@left)">
        <xsl:attribute name="data-of"><xsl:value-of select="$column"/></xsl:attribute>
      </xsl:if>
      <xsl:choose>
        <xsl:when test="$column/@margin">
          <span><xsl:value-of select="."/></span>
          <xsl:text> </xsl:text>
          <small><xsl:value-of select="following-sibling::cell[1]"/></small>
        </xsl:when>
        <xsl:when test="$lead">
          <span><xsl:value-of select="x:leading-figure($text)"/></span>
          <small><xsl:value-of select="substring-after($text, x:leading-figure($text))"/></small>
        </xsl:when>
        <xsl:otherwise><xsl:value-of select="."/></xsl:otherwise>
      </xsl:choose>
      <xsl:if test="@share"><i class="share" style="--v:{@share}%"/></xsl:if>
    </td>
  </xsl:template>
</xsl:stylesheet>
