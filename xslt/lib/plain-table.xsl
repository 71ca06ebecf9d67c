<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays the tables of tables.xsl out in columns of plain text, and comes with that file.

     A table that is wider than $f:columns first loses its lesser columns. Then its widest cells are
     folded over several lines. If that is not enough it is split, and each part repeats the columns
     that name the rows. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set f r">

  <!-- Lesser columns go before a cell is folded to less than the first. No figure is wider than the
       second. -->
  <xsl:variable name="r:roomy-cell" select="28"/>
  <xsl:variable name="r:narrowest-cell" select="14"/>
  <!-- The headings of lesser columns; the last goes first. -->
  <xsl:variable name="r:lesser-headings" select="'|Max|Mean|Mean service|p50|Count|'"/>

  <!-- An empty line parts a table that has the attribute apart from those beside it. -->
  <xsl:template match="table" mode="plain">
    <xsl:param name="indent" select="''"/>
    <xsl:param name="most" select="count(row)"/>
    <xsl:variable name="rows" select="row[position() &lt;= $most + 1]"/>
    <xsl:variable name="omitted" select="sum(@omitted) + count(row) - count($rows)"/>
    <xsl:variable name="has-p99" select="row[position() &gt; 1]/cell[position()
        = count(current()/row[1]/cell[. = 'p99']/preceding-sibling::cell) + 1] != $none"/>
    <xsl:variable name="columns">
      <xsl:for-each select="row[1]/cell">
        <xsl:variable name="at" select="position()"/>
        <column at="{$at}" lesser="{f:if(@role = 'background', $at, f:if(. = 'Mean' and not($has-p99), 0,
            string-length(substring-before(concat(' ', $r:lesser-headings), concat('|', ., '|')))))}">
          <xsl:if test="@role = 'setting' or not(@role) and not(preceding-sibling::cell[not(@left)])
              and (@left and $at &lt;= 2 or $at = 1)">
            <xsl:attribute name="names"/>
          </xsl:if>
          <xsl:copy-of select="@role"/>
          <xsl:for-each select="$rows/cell[$at]">
            <xsl:sort select="string-length()" data-type="number" order="descending"/>
            <xsl:if test="position() = 1"><xsl:value-of select="string-length()"/></xsl:if>
          </xsl:for-each>
        </column>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="f:if(preceding-sibling::table[1][@apart or current()/@apart], $nl)"/>
    <xsl:call-template name="r:fit-columns">
      <xsl:with-param name="rows" select="$rows"/>
      <xsl:with-param name="columns" select="exsl:node-set($columns)/column[. &gt; 0]"/>
      <xsl:with-param name="indent" select="$indent"/>
    </xsl:call-template>
    <xsl:if test="$omitted &gt; 0">
      <xsl:value-of select="concat($indent, '(and ', f:count($omitted), ' more)', $nl)"/>
    </xsl:if>
  </xsl:template>

  <!-- The width of some columns, if none is wider than `cap`. -->
  <func:function name="r:table-width">
    <xsl:param name="columns"/>
    <xsl:param name="cap"/>
    <func:result select="sum($columns[. &lt;= $cap]) + $cap * count($columns[. &gt; $cap])
        + 2 * (count($columns) - 1)"/>
  </func:function>

  <!-- The highest cap under which they fit, or 0. -->
  <func:function name="r:widest-cap">
    <xsl:param name="columns"/>
    <xsl:param name="room"/>
    <xsl:param name="cap" select="$room"/>
    <xsl:choose>
      <xsl:when test="$cap &lt; $r:narrowest-cell"><func:result select="0"/></xsl:when>
      <xsl:when test="r:table-width($columns, $cap) &lt;= $room"><func:result select="$cap"/></xsl:when>
      <xsl:otherwise><func:result select="r:widest-cap($columns, $room, $cap - 1)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <xsl:template name="r:fit-columns">
    <xsl:param name="rows"/>
    <xsl:param name="columns"/>
    <xsl:param name="indent"/>
    <xsl:variable name="room" select="$f:columns - f:width($indent)"/>
    <xsl:variable name="cap" select="r:widest-cap($columns, $room)"/>
    <xsl:variable name="least" select="math:highest($columns/@lesser[. &gt; 0])[1]/.."/>
    <xsl:variable name="names" select="$columns[@names][position() &lt;= 3]"/>
    <xsl:variable name="figures" select="set:difference($columns, $names)"/>
    <xsl:choose>
      <xsl:when test="$f:columns and $cap &lt; $r:roomy-cell and $least">
        <xsl:call-template name="r:fit-columns">
          <xsl:with-param name="rows" select="$rows"/>
          <xsl:with-param name="columns" select="set:difference($columns, $least)"/>
          <xsl:with-param name="indent" select="$indent"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:when test="$f:columns and $cap = 0 and $figures[2]">
        <!-- A margin stays beside its figure. -->
        <xsl:variable name="half" select="floor(count($figures) div 2)"/>
        <xsl:variable name="cut" select="$half + ($figures[$half + 2] and $figures[$half + 1]/@role = 'margin')"/>
        <xsl:call-template name="r:fit-columns">
          <xsl:with-param name="rows" select="$rows"/>
          <xsl:with-param name="columns" select="$names | $figures[position() &lt;= $cut]"/>
          <xsl:with-param name="indent" select="$indent"/>
        </xsl:call-template>
        <xsl:value-of select="$nl"/>
        <xsl:call-template name="r:fit-columns">
          <xsl:with-param name="rows" select="$rows"/>
          <xsl:with-param name="columns" select="$names | $figures[position() &gt; $cut]"/>
          <xsl:with-param name="indent" select="$indent"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="widest"
            select="number(f:if($f:columns, f:max($cap, $r:narrowest-cell), math:max($columns)))"/>
        <xsl:for-each select="$rows">
          <xsl:call-template name="r:plain-row">
            <xsl:with-param name="columns" select="$columns"/>
            <xsl:with-param name="cap" select="$widest"/>
            <xsl:with-param name="indent" select="$indent"/>
          </xsl:call-template>
        </xsl:for-each>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The first line of the row in context, and then what is left of its cells. -->
  <xsl:template name="r:plain-row">
    <xsl:param name="columns"/>
    <xsl:param name="cap"/>
    <xsl:param name="indent"/>
    <xsl:variable name="cells" select="cell"/>
    <xsl:variable name="filled">
      <xsl:for-each select="$columns">
        <xsl:value-of select="number(boolean(string($cells[number(current()/@at)])))"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="$indent"/>
    <xsl:for-each select="$columns[contains(substring($filled, position()), '1')]">
      <xsl:variable name="cell" select="$cells[number(current()/@at)]"/>
      <xsl:variable name="text" select="f:first-line(f:flat($cell), $cap)"/>
      <xsl:value-of select="concat(f:if(position() &gt; 1, '  '),
          f:if($cell/@left, f:left($text, f:min(., $cap) * (position() != last())), f:right($text, f:min(., $cap))))"/>
    </xsl:for-each>
    <xsl:value-of select="$nl"/>
    <xsl:if test="$cells[string-length() &gt; $cap][count(preceding-sibling::cell) + 1 = $columns/@at]">
      <xsl:variable name="rest">
        <row>
          <xsl:for-each select="$cells">
            <cell>
              <xsl:copy-of select="@left"/>
              <xsl:value-of select="f:after-first-line(f:flat(.), $cap)"/>
            </cell>
          </xsl:for-each>
        </row>
      </xsl:variable>
      <xsl:for-each select="exsl:node-set($rest)/row">
        <xsl:call-template name="r:plain-row">
          <xsl:with-param name="columns" select="$columns"/>
          <xsl:with-param name="cap" select="$cap"/>
          <xsl:with-param name="indent" select="$indent"/>
        </xsl:call-template>
      </xsl:for-each>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
