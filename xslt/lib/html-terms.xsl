<?xml version="1.0" encoding="UTF-8"?>
<!-- Explains the field's terms below the part of the page that uses them. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set f r x">

  <!-- Those of every report, and those for which only the page has room. -->
  <xsl:variable name="x:terms-tree">
    <xsl:call-template name="r:terms">
      <xsl:with-param name="subjects" select="$experiments | $plain-runs"/>
    </xsl:call-template>
    <term name="ops/s">how many were completed in a second</term>
    <term name="throughput">data moved in a second</term>
    <term name="MiB/s">mebibytes (1,048,576 bytes) moved in a second</term>
    <term name="GiB/s">gibibytes (1,024 MiB) moved in a second</term>
    <term name="MB/s">millions of bytes moved in a second</term>
    <term name="mean">the average</term>
    <term name="max">the longest that any request took</term>
    <term name="µs">millionths of a second</term>
    <term name="uncached">past the system's memory cache, straight to the storage</term>
    <term name="cached">through the system's memory cache</term>
    <term name="write-through">each write waits until it is safe from a power cut</term>
    <term name="falls behind">requests fell due faster than the storage finished them</term>
    <term name="not confirmed">the fresh runs that check an answer did not bear this load out</term>
    <term name="within noise">the difference may be chance</term>
    <term name="time span">one workload of the profile, measured by itself</term>
  </xsl:variable>
  <xsl:variable name="x:terms" select="set:distinct(exsl:node-set($x:terms-tree)/term/@name)/.."/>

  <!-- Text in lower case, with a space on both sides of each word. -->
  <func:function name="x:words">
    <xsl:param name="text"/>
    <func:result select="concat(' ', normalize-space(translate($text,
        'ABCDEFGHIJKLMNOPQRSTUVWXYZ,:;()&#160;', 'abcdefghijklmnopqrstuvwxyz      ')), ' ')"/>
  </func:function>

  <!-- Copies some markup, and then explains the terms in it but those of its tiles, which explain
       themselves. -->
  <xsl:template name="x:explained">
    <xsl:param name="content"/>
    <xsl:variable name="nodes" select="exsl:node-set($content)"/>
    <xsl:variable name="text"
        select="x:words(f:join(set:distinct($nodes//text()[not(parent::code)]), ' '))"/>
    <xsl:variable name="told" select="x:words(f:join($nodes//dt, ' '))"/>
    <xsl:variable name="used" select="$x:terms[not(contains($told, x:words(@name)))]
        [contains($text, x:words(@name)) or contains($text, x:words(concat(@name, 's')))
            or contains($text, x:words(concat(@name, '.'))) or @name = '±' and contains($text, '±')]"/>
    <xsl:copy-of select="$content"/>
    <xsl:if test="$used">
      <ul class="terms">
        <xsl:for-each select="$used">
          <li><dfn><xsl:value-of select="@name"/></dfn><xsl:value-of select="concat(': ', .)"/></li>
        </xsl:for-each>
      </ul>
    </xsl:if>
  </xsl:template>

  <!-- Tables as in tables.xsl, and their terms. -->
  <xsl:template name="x:tables">
    <xsl:param name="parts"/>
    <xsl:param name="most" select="$most-rows"/>
    <xsl:param name="names" select="0"/>
    <xsl:call-template name="x:explained">
      <xsl:with-param name="content">
        <xsl:apply-templates select="exsl:node-set($parts)/*" mode="place">
          <xsl:with-param name="most" select="$most"/>
          <xsl:with-param name="names" select="$names"/>
        </xsl:apply-templates>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>
</xsl:stylesheet>
