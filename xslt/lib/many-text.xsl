<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays the parts of many.xsl out as plain text. Needs tables.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:f="urn:diskspd:format" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl f m">

  <xsl:include href="many.xsl"/>

  <!-- A terminal shows the end of a long report, so there the headline comes last. -->
  <xsl:template name="m:text">
    <xsl:param name="parts"/>
    <xsl:param name="terminal"/>
    <xsl:if test="not($terminal)"><xsl:value-of select="f:wrap($m:list/Headline)"/></xsl:if>
    <xsl:apply-templates select="exsl:node-set($parts)/*" mode="m:text"/>
    <xsl:value-of select="concat($nl, f:if($terminal, f:wrap($m:list/Headline), concat($m:footer, $nl)))"/>
  </xsl:template>

  <xsl:template match="heading | fold" mode="m:text">
    <xsl:value-of select="concat($nl, f:wrap(concat(@title | self::heading, ':')))"/>
    <xsl:apply-templates select="table" mode="plain"><xsl:with-param name="indent" select="'  '"/></xsl:apply-templates>
  </xsl:template>

  <xsl:template match="fault" mode="m:text"><xsl:value-of select="f:wrap(.)"/></xsl:template>

  <xsl:template match="p | step" mode="m:text">
    <xsl:value-of select="concat(f:if(not(preceding-sibling::*[1]/self::heading), $nl),
        f:wrap(concat(@title, f:if(@title, '. '), .), '  ', '  '))"/>
  </xsl:template>

  <xsl:template match="table" mode="m:text">
    <xsl:value-of select="f:if(preceding-sibling::*[1][not(self::heading or self::step[@effect != 'unusual'])], $nl)"/>
    <xsl:apply-templates select="." mode="plain"><xsl:with-param name="indent" select="'  '"/></xsl:apply-templates>
  </xsl:template>
</xsl:stylesheet>
