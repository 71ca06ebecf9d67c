<?xml version="1.0" encoding="UTF-8"?>
<!-- For stylesheets of your own: all of parts.xsl, and an index of every metric and check. The
     built-in reports do without the index, whose cost grows faster than the number of runs. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="f r">

  <xsl:include href="parts.xsl"/>

  <xsl:key name="second-load" match="Summary/Load[2]" use="generate-id(..)"/>
  <xsl:key name="metric" match="Metric" use="concat(generate-id(..), ' ', @Name)"/>
  <xsl:key name="alike" match="Summary/Check[@Status != 'ok']"
      use="concat(../@Span, ' ', @Id, ' ', @Status, ' ', @For)"/>

  <!-- The checks that are not ok. The first run of a time span to raise one speaks for the
       rest. -->
  <xsl:variable name="concerns" select="$runs/Summary/Check[@Status != 'ok']
      [generate-id() = generate-id(r:alike(.))]"/>

  <func:function name="r:alike">
    <xsl:param name="check"/>
    <func:result select="key('alike', concat($check/../@Span, ' ', $check/@Id, ' ',
            $check/@Status, ' ', $check/@For))"/>
  </func:function>

  <!-- Where one of the concerns applies: "data, time span 2, 3 of 10 runs". May be empty. -->
  <func:function name="r:scope">
    <xsl:param name="check"/>
    <xsl:variable name="total" select="count(key('runs-of-span', $check/../@Span))"/>
    <func:result select="substring(concat(
            f:if($check/@For and key('second-load', generate-id($check/..)), concat(', ', $check/@For)),
            f:if($r:many-spans, concat(', time span ', $check/../@Span)),
          f:if($total &gt; 1, concat(', ', count(r:alike($check)), ' of ', $total, ' runs'))), 3)"/>
  </func:function>

  <!-- A check on one line: "cache: invalid (data). Only 0.2% of ..." -->
  <func:function name="r:concern-line">
    <xsl:param name="check"/>
    <xsl:variable name="scope" select="r:scope($check)"/>
    <func:result select="concat($check/@Id, ': ', $check/@Status,
        f:if($scope, concat(' (', $scope, ')')),
        '. ', normalize-space($check))"/>
  </func:function>
</xsl:stylesheet>
