<?xml version="1.0" encoding="UTF-8"?>
<!-- format.xsl imports this, so that a stylesheet can declare the variable again. One that only
     people read makes it true: figures then have three digits at most, and terms are spelled out. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:f="urn:diskspd:format" exclude-result-prefixes="f">

  <xsl:variable name="f:for-people" select="false()"/>
</xsl:stylesheet>
