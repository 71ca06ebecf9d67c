<?xml version="1.0" encoding="UTF-8"?>
<!-- For the formats that list runs. Of many results, the binary applies such a stylesheet to each in
     turn, whose root then has its name as PieceOf. From the Collection it gets a frame for these
     pieces: its head, a gap, what goes between two pieces, a gap, and its tail.
     Needs format.xsl and summaries.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" exclude-result-prefixes="f r">

  <xsl:variable name="r:piece-of" select="/Results/@PieceOf"/>
  <xsl:variable name="r:runs-before" select="sum(/Results/@RunsBefore)"/>
  <xsl:variable name="r:gap" select="'&#xE000;'"/>

  <xsl:template match="/Results[Stored]" priority="3">
    <xsl:message terminate="yes">
      <xsl:text>Of many results, only diskspd can make this report: give it the file with --report.</xsl:text>
    </xsl:message>
  </xsl:template>
</xsl:stylesheet>
