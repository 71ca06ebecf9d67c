<?xml version="1.0" encoding="UTF-8"?>
<!-- For stylesheets of your own. summaries.xsl imports this, so that it gives way to the r:headline
     of lead.xsl in a stylesheet that includes both. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="r">

  <func:function name="r:headline">
    <xsl:param name="summary"/>
    <func:result select="r:run-answer($summary)"/>
  </func:function>
</xsl:stylesheet>
