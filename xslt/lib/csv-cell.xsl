<?xml version="1.0" encoding="UTF-8"?>
<!-- Text in CSV. Needs format.xsl and summaries.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" extension-element-prefixes="func"
    exclude-result-prefixes="str f r">

  <!-- A comma and a cell. A spreadsheet would run text that starts like a formula, so such text
       gets an apostrophe in front. -->
  <func:function name="f:cell">
    <xsl:param name="text"/>
    <xsl:variable name="first" select="substring(normalize-space($text), 1, 1)"/>
    <xsl:variable name="formula"
        select="$first and contains('=+-@', $first) and not(f:is-number($text))"/>
    <xsl:choose>
      <xsl:when test="$formula or translate($text, ',;&quot;&#9;&#10;&#13;', '') != $text">
        <func:result select="concat(',&quot;', f:if($formula, &quot;'&quot;),
            str:replace(string($text), '&quot;', '&quot;&quot;'), '&quot;')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="concat(',', $text)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The cells that say which result a run is from. Where several results share a report, each run
       carries its own. DiskSpd's form of a date is put into that of ISO 8601. -->
  <func:function name="r:origin-cells">
    <xsl:param name="summary"/>
    <xsl:variable name="own" select="r:run($summary)/@*"/>
    <xsl:variable name="facts" select="$own | $system[not($own[name() = 'RunTime'])]/*"/>
    <xsl:variable name="time" select="normalize-space($facts[name() = 'RunTime'])"/>
    <xsl:variable name="shape" select="translate($time, '123456789', '000000000')"/>
    <func:result select="concat(f:cell(f:if($shape = '0000/00/00 00:00:00 UTC' or $shape = '0000/00/00 00:00:00 GMT',
            concat(translate(substring($time, 1, 19), '/ ', '-T'), 'Z'), $time)),
        f:cell($facts[name() = 'ComputerName']), f:cell($facts[name() = 'Label']))"/>
  </func:function>
</xsl:stylesheet>
