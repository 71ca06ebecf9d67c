<?xml version="1.0" encoding="UTF-8"?>
<!-- Whom a report is for. format.xsl imports this, so that a stylesheet can declare these again. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:f="urn:diskspd:format" exclude-result-prefixes="f">

  <!-- True where only people read it: figures then have three digits at most, and terms are
       spelled out. -->
  <xsl:variable name="f:for-people" select="false()"/>
  <!-- The width that wrapped lines and tables of plain text keep to; 0 is any. -->
  <xsl:variable name="f:columns" select="0"/>
</xsl:stylesheet>
