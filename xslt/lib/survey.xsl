<?xml version="1.0" encoding="UTF-8"?>
<!-- Places what a survey concluded. Comes with lead.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl f r">

  <!-- Held against a baseline or a limit, its time spans are reported as any others are. -->
  <xsl:variable name="r:survey" select="/Results/Survey[not(../Experiment)]"/>

  <!-- Empty if it was not measured. -->
  <func:function name="r:survey-figure">
    <xsl:param name="name"/>
    <xsl:variable name="figure" select="$r:survey/Figure[@Name = $name]"/>
    <func:result select="concat($figure/@Text, f:if($figure/@Invalid, ' (invalid)'))"/>
  </func:function>

  <func:function name="r:survey-says">
    <xsl:param name="topic"/>
    <func:result select="f:join($r:survey/Statement[@Topic = $topic], ' ')"/>
  </func:function>

  <func:function name="r:survey-subject">
    <func:result select="concat($r:survey/@Path, f:if($r:survey/@Storage, concat(': ', $r:survey/@Storage)),
        '. ', r:survey-says('kind'))"/>
  </func:function>

  <!-- The first `most` doubts, each by what it means. -->
  <func:function name="r:survey-trust">
    <xsl:param name="most"/>
    <xsl:variable name="doubts" select="$r:survey/Statement[@Topic = 'doubt']"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="not($r:survey/Figure)"/>
        <xsl:when test="not($doubts)">The checks found no fault in the measurement.</xsl:when>
        <xsl:when test="$r:survey/@Trust = 'not-checked'"><xsl:value-of select="$doubts"/></xsl:when>
        <xsl:otherwise>
          <xsl:value-of select="f:if($r:survey/@Trust = 'invalid', 'None: ', 'Take care: ')"/>
          <xsl:for-each select="$doubts[position() &lt;= $most]">
            <xsl:value-of select="concat(f:if(position() &gt; 1, '; '), r:check-words(.))"/>
          </xsl:for-each>
          <xsl:value-of select="concat(f:if($doubts[$most + 1], concat(' (and ', count($doubts) - $most, ' more)')), '.')"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <xsl:template name="r:survey-row">
    <xsl:param name="title"/>
    <xsl:param name="read"/>
    <xsl:param name="write"/>
    <xsl:if test="$r:survey/Figure[@Name = $read or @Name = $write]">
      <row>
        <cell left=""><xsl:value-of select="$title"/></cell>
        <cell><xsl:value-of select="f:or(r:survey-figure($read), $none)"/></cell>
        <cell><xsl:value-of select="f:or(r:survey-figure($write), $none)"/></cell>
      </row>
    </xsl:if>
  </xsl:template>

  <xsl:template name="r:survey-table">
    <xsl:if test="$r:survey/Figure[contains(@Name, '-')]">
      <table>
        <row><cell left=""/><cell>Reading</cell><cell>Writing</cell></row>
        <xsl:call-template name="r:survey-row">
          <xsl:with-param name="title" select="'Time to read, or to save, a little data'"/>
          <xsl:with-param name="read" select="'read-latency'"/>
          <xsl:with-param name="write" select="'commit-latency'"/>
        </xsl:call-template>
        <xsl:call-template name="r:survey-row">
          <xsl:with-param name="title" select="'Small requests a second (IOPS)'"/>
          <xsl:with-param name="read" select="'read-iops'"/>
          <xsl:with-param name="write" select="'write-iops'"/>
        </xsl:call-template>
        <xsl:call-template name="r:survey-row">
          <xsl:with-param name="title" select="'Speed with large files'"/>
          <xsl:with-param name="read" select="'read-mibps'"/>
          <xsl:with-param name="write" select="'write-mibps'"/>
        </xsl:call-template>
      </table>
    </xsl:if>
  </xsl:template>

  <!-- A fact element for each figure that the table lacks. -->
  <xsl:template name="r:survey-other-figures">
    <xsl:variable name="files"
        select="$r:survey/Figure[@Name = 'creates' or @Name = 'stats' or @Name = 'deletes']"/>
    <fact name="Small files">
      <xsl:for-each select="$files">
        <xsl:value-of select="concat(r:survey-figure(@Name),
            f:if(@Name = 'creates', ' created', f:if(@Name = 'stats', ' looked up', ' deleted')),
            f:if(position() = last(), ' a second', f:if(position() = last() - 1, ' or ', ', ')))"/>
      </xsl:for-each>
      <xsl:value-of select="f:if($files/@Limit = 'cache', ', with the help of memory.', f:if($files, '.'))"/>
    </fact>
    <xsl:for-each select="$r:survey/Figure[@Name = 'depth']">
      <fact name="Full speed">
        <xsl:value-of select="concat('With ', r:survey-figure(@Name), f:if(@Value = 1, ' request', ' requests'),
            ' at a time (the queue depth).')"/>
      </fact>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="r:survey-findings">
    <xsl:param name="most-doubts" select="100"/>
    <fact name="Limits"><xsl:value-of select="r:survey-says('limit')"/></fact>
    <fact name="Suits">
      <xsl:for-each select="$r:survey/Statement[@Topic = 'suits']">
        <line><xsl:value-of select="concat(., ' ')"/></line>
      </xsl:for-each>
    </fact>
    <fact name="Not seen"><xsl:value-of select="r:survey-says('unseen')"/></fact>
    <fact name="Trust"><xsl:value-of select="r:survey-trust($most-doubts)"/></fact>
  </xsl:template>

  <!-- All but the verdict and the advice, as plain text for one screen. -->
  <xsl:template name="r:survey-lines">
    <xsl:variable name="table"><xsl:call-template name="r:survey-table"/></xsl:variable>
    <xsl:variable name="facts">
      <xsl:call-template name="r:survey-other-figures"/>
      <xsl:call-template name="r:survey-findings"><xsl:with-param name="most-doubts" select="2"/></xsl:call-template>
    </xsl:variable>
    <xsl:value-of select="f:wrap(r:survey-subject(), '', '')"/>
    <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain"/>
    <xsl:value-of select="f:if(string($table), $nl)"/>
    <xsl:for-each select="exsl:node-set($facts)/fact[string()]">
      <xsl:variable name="label" select="concat(@name, ':')"/>
      <xsl:for-each select="line | self::*[not(line)]">
        <xsl:value-of select="f:wrap(normalize-space(), f:left(f:if(position() = 1, $label), 13), f:left('', 13))"/>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
