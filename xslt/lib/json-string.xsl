<?xml version="1.0" encoding="UTF-8"?>
<!-- Any text as a string of JSON, with its quotes. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format"
    extension-element-prefixes="func" exclude-result-prefixes="exsl str f">

  <!-- XML allows no other control characters. "<" is escaped so that a page can embed the text. -->
  <xsl:variable name="escapes-tree">
    <escape from="\" to="\\"/>
    <escape from="&quot;" to="\&quot;"/>
    <escape from="&#9;" to="\t"/>
    <escape from="&#10;" to="\n"/>
    <escape from="&#13;" to="\r"/>
    <escape from="&lt;" to="\u003c"/>
  </xsl:variable>
  <xsl:variable name="escapes" select="exsl:node-set($escapes-tree)/escape"/>

  <func:function name="f:json">
    <xsl:param name="text"/>
    <xsl:choose>
      <xsl:when test="translate($text, '\&quot;&#9;&#10;&#13;&lt;', '') = string($text)">
        <func:result select="concat('&quot;', $text, '&quot;')"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result
            select="concat('&quot;', str:replace(string($text), $escapes/@from, $escapes/@to),
                '&quot;')"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>
</xsl:stylesheet>
