<?xml version="1.0" encoding="UTF-8"?>
<!-- Text in CSV. Needs format.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" extension-element-prefixes="func" exclude-result-prefixes="str f">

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
</xsl:stylesheet>
