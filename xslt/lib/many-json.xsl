<?xml version="1.0" encoding="UTF-8"?>
<!-- Many results as one JSON object. Comes with json.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:x="urn:diskspd:local" xmlns:m="urn:diskspd:many"
    extension-element-prefixes="func" exclude-result-prefixes="str f x m">

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:value-of select="concat('{&quot;format&quot;: 1', x:number('count', @Count),
        x:text('headline', Collection/Headline), x:text('verdict', Collection/@Verdict))"/>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'unreadable'"/>
      <xsl:with-param name="items" select="Collection/Unreadable"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'skipped'"/>
      <xsl:with-param name="items" select="Collection/Skipped"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'results'"/>
      <xsl:with-param name="items" select="Collection/Result"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'setups'"/>
      <xsl:with-param name="items" select="Setup"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'histories'"/>
      <xsl:with-param name="items" select="History"/>
    </xsl:call-template>
    <xsl:value-of select="concat('}', $nl)"/>
  </xsl:template>

  <xsl:template match="Unreadable | Skipped" mode="members">
    <xsl:value-of select="substring(concat(x:text('file', @File), x:text('why', .)), 3)"/>
  </xsl:template>

  <xsl:template match="Result" mode="members">
    <xsl:value-of select="substring(concat(x:text('file', @File), x:number('setup', @Setup), x:number('at', @At),
        x:text('date', @Date), x:text('state', @State), x:text('problem', @Problem),
        x:text('trust', @Trust), x:text('verdict', @Verdict), x:group('limits', Limit)), 3)"/>
  </xsl:template>

  <xsl:template match="Setup" mode="members">
    <xsl:value-of select="substring(concat(x:number('id', @Id), x:text('name', @Name), x:text('label', @Label),
        x:text('host', @Host), x:text('paths', @Paths), x:text('profile_hash', @ProfileHash),
        x:number('results', @Results), x:number('against', @Against), x:flag('alike', @Alike),
        x:flag('partial', @Partial), x:group('differences', Difference), x:group('figures', Figure)), 3)"/>
  </xsl:template>

  <xsl:template match="History" mode="members">
    <xsl:value-of select="substring(concat(x:number('setup', @Setup), x:text('name', @Name),
        x:number('results', @Results), x:text('from', @From), x:text('to', @To), x:flag('searched', @Searched),
        x:group('changes', Change), x:group('drifts', Drift), x:group('events', Event),
        x:group('trends', Trend)), 3)"/>
  </xsl:template>

  <!-- The items of groups, each after a comma. There can be ten thousand figures, so their numbers,
       which only this program writes, are copied unchecked. -->

  <xsl:template name="m:metric">
    <xsl:value-of select="concat(', {&quot;metric&quot;: ', f:json(@Metric))"/>
    <xsl:for-each select="@Of"><xsl:value-of select="x:text('of', .)"/></xsl:for-each>
    <xsl:for-each select="@Span | @At | @To | @Value | @Low | @High | @Samples | @Level | @Before | @After | @Percent">
      <xsl:value-of select="concat(', &quot;', translate(name(), 'SATVLHBP', 'satvlhbp'), '&quot;: ', .)"/>
    </xsl:for-each>
    <xsl:if test="@PercentLow">
      <xsl:value-of select="concat(', &quot;percent_low&quot;: ', @PercentLow,
          ', &quot;percent_high&quot;: ', @PercentHigh)"/>
    </xsl:if>
    <xsl:for-each select="@Effect">
      <xsl:value-of select="concat(', &quot;effect&quot;: &quot;', ., '&quot;')"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Setup/Figure"><xsl:call-template name="m:metric"/>}</xsl:template>

  <xsl:template match="History/Change | Drift">
    <xsl:call-template name="m:metric"/>
    <xsl:value-of select="concat(x:text('date', @Date), x:text('file', @File), f:if(self::Change, concat(
        x:number('machine_changed_at', @MachineChangedAt), x:group('differences', Difference))), '}')"/>
  </xsl:template>

  <xsl:template match="Trend">
    <xsl:call-template name="m:metric"/>
    <xsl:value-of select="concat(', &quot;values&quot;: [', str:replace(translate(@Values, ' ', ','), '-', 'null'),
        '], &quot;unusual&quot;: [', translate(@Unusual, ' ', ','), ']}')"/>
  </xsl:template>

  <xsl:template match="Event">
    <xsl:value-of select="concat(', ', x:object(concat(x:number('at', @At), x:text('date', @Date),
        x:group('differences', Difference))))"/>
  </xsl:template>

  <xsl:template match="Difference[@Before]">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('in', @In), x:text('name', @Name),
        x:text('before', @Before), x:text('after', @After))))"/>
  </xsl:template>

  <xsl:template match="Limit">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('text', @Text), x:text('verdict', @Verdict),
        x:text('why', @Why))))"/>
  </xsl:template>
</xsl:stylesheet>
