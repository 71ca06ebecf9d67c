<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays the parts of many.xsl out as a page's content, and draws the histories. Comes with html.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl str f r m">

  <xsl:include href="many.xsl"/>

  <!-- The histories that are drawn share these. -->
  <xsl:variable name="m:most-charts" select="96"/>
  <xsl:variable name="m:most-points" select="16000"/>
  <xsl:variable name="m:drawn" select="f:min(count($m:histories), $most-sections)"/>

  <xsl:template match="Collection">
    <xsl:variable name="tone" select="f:if(Unreadable or @Verdict = 'fail', 'fail',
        f:if(@Verdict = 'inconclusive', 'suspect', @Verdict[. = 'pass']))"/>
    <xsl:variable name="verdict" select="f:if($tone, concat(substring-before(Headline, ':'), ':'))"/>
    <header>
      <p class="eyebrow">
        <b>Storage benchmark</b>
        <span><xsl:value-of select="f:plural(count(Result), 'result')"/></span>
      </p>
      <h1 class="answer wordy">
        <xsl:if test="$tone"><strong class="{$tone}"><xsl:value-of select="$verdict"/></strong></xsl:if>
        <xsl:value-of select="substring(Headline, string-length($verdict) + 1)"/>
      </h1>
    </header>
    <xsl:variable name="parts">
      <xsl:call-template name="m:parts">
        <xsl:with-param name="rows" select="$most-target-rows"/>
        <xsl:with-param name="wide" select="6"/>
        <xsl:with-param name="sections" select="$most-sections"/>
        <xsl:with-param name="latest" select="$most-target-rows"/>
        <xsl:with-param name="sparks" select="false()"/>
      </xsl:call-template>
    </xsl:variable>
    <div class="many"><xsl:apply-templates select="exsl:node-set($parts)/*" mode="m:html"/></div>
  </xsl:template>

  <xsl:template match="heading" mode="m:html"><h2><xsl:value-of select="."/></h2></xsl:template>
  <xsl:template match="p" mode="m:html"><p class="aside"><xsl:value-of select="."/></p></xsl:template>
  <xsl:template match="fault" mode="m:html"><p class="alarm"><xsl:value-of select="."/></p></xsl:template>

  <xsl:template match="step" mode="m:html">
    <p class="advice {f:if(@effect = 'worse', 'fail', f:if(@effect = 'unusual', 'suspect'))}">
      <b><xsl:value-of select="@title"/></b><xsl:value-of select="."/>
    </p>
  </xsl:template>

  <xsl:template match="table" mode="m:html">
    <xsl:apply-templates select="." mode="place">
      <xsl:with-param name="most" select="$most-target-rows"/>
      <xsl:with-param name="names" select="1"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template match="fold" mode="m:html">
    <details>
      <summary><xsl:value-of select="@title"/><span><xsl:value-of select="@hint"/></span></summary>
      <xsl:apply-templates select="table" mode="m:html"/>
    </details>
  </xsl:template>

  <!-- Where not every metric has room, those that moved come first. -->
  <xsl:template match="charts" mode="m:html">
    <xsl:for-each select="r:find('history-of-setup', @setup)">
      <xsl:variable name="room" select="f:max(3,
          floor(f:min($m:most-charts, $m:most-points div @Results) div $m:drawn))"/>
      <xsl:variable name="crowded" select="count(Trend) &gt; $room"/>
      <xsl:variable name="labels">
        <xsl:for-each select="key('m:results', @Setup)">
          <xsl:value-of select="substring(concat(m:when(), '          '), 1, 10)"/>
        </xsl:for-each>
      </xsl:variable>
      <xsl:call-template name="chart-card">
        <xsl:with-param name="charts">
          <xsl:for-each select="Trend">
            <xsl:sort select="$crowded and not(key('m:steps', concat(../@Setup, ' ', @Id)))"/>
            <xsl:if test="position() &lt;= $room">
              <xsl:apply-templates select="." mode="m:plot">
                <xsl:with-param name="days" select="string($labels)"/>
                <xsl:with-param name="is-first" select="position() = 1"/>
              </xsl:apply-templates>
            </xsl:if>
          </xsl:for-each>
        </xsl:with-param>
      </xsl:call-template>
      <xsl:if test="$crowded">
        <p class="aside">
          <xsl:value-of select="concat('Left out: the charts of ', f:plural(count(Trend) - $room, 'more metric'), '.')"/>
        </p>
      </xsl:if>
    </xsl:for-each>
  </xsl:template>

  <!-- `days` has ten letters for each result. -->
  <xsl:template match="Trend" mode="m:plot">
    <xsl:param name="days"/>
    <xsl:param name="is-first"/>
    <xsl:variable name="count" select="number(../@Results)"/>
    <xsl:variable name="steps" select="key('m:steps', concat(../@Setup, ' ', @Id))"/>
    <xsl:variable name="changes" select="$steps[self::Change]"/>
    <xsl:variable name="unusual" select="concat(' ', @Unusual, ' ')"/>
    <!-- A long history has a value under the pointer for some of its results. -->
    <xsl:variable name="every" select="ceiling($count div 100)"/>
    <plot id="history" class="short" title="{m:title()}" unit="{@Unit}" scale="either"
        note="{f:if($changes, f:plural(count($changes), 'step'), f:if($steps, 'drift'))}"
        key="{f:if($is-first, concat('Results are evenly spaced. An orange line is a level or a drift. ',
            'A ring marks an unusual result, and a gap one without a valid figure.'))}"
        no-legend="">
      <axis from="0.5" to="{$count + 0.5}">
        <xsl:for-each select="str:tokenize('0 1 2 3')">
          <xsl:variable name="at" select="1 + round(. * ($count - 1) div 3)"/>
          <tick at="{$at}" label="{normalize-space(substring($days, 10 * $at - 9, 10))}"/>
        </xsl:for-each>
      </axis>
      <series id="results" class="s1" dots="">
        <xsl:for-each select="str:tokenize(@Values)">
          <p x="{position()}" y="{translate(., '-', 'x')}">
            <xsl:if test="($count - position()) mod $every = 0">
              <xsl:attribute name="label">
                <xsl:value-of select="concat('Result ', position(), ', ', substring($days, 10 * position() - 9, 10))"/>
              </xsl:attribute>
            </xsl:if>
            <xsl:if test="contains($unusual, concat(' ', position(), ' '))"><xsl:attribute name="mark"/></xsl:if>
          </p>
        </xsl:for-each>
      </series>
      <xsl:if test="$steps">
        <series id="levels" class="s2">
          <xsl:for-each select="$steps">
            <xsl:variable name="at" select="position()"/>
            <xsl:choose>
              <xsl:when test="@To"><p x="{@At}" y="{@Before}"/><p x="{@To}" y="{@After}"/></xsl:when>
              <xsl:otherwise>
                <xsl:if test="$at = 1"><p x="1" y="{@Before}"/></xsl:if>
                <p x="{@At - 0.5}" y="{@Before}"/><p x="{@At - 0.5}" y="{@After}"/>
                <xsl:if test="$at = last()"><p x="{$count}" y="{@After}"/></xsl:if>
              </xsl:otherwise>
            </xsl:choose>
          </xsl:for-each>
        </series>
      </xsl:if>
      <xsl:for-each select="$changes">
        <mark x="{@At - 0.5}" label="{f:if(last() &lt;= 4 and @Percent, f:change(@Percent))}"/>
      </xsl:for-each>
    </plot>
  </xsl:template>
</xsl:stylesheet>
