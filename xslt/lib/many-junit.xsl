<?xml version="1.0" encoding="UTF-8"?>
<!-- Many results as JUnit's suites: one for each set-up, with a case for each result and each of its
     limits. A step change is told, and fails nothing. Comes with junit.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:f="urn:diskspd:format" xmlns:m="urn:diskspd:many" exclude-result-prefixes="f m">

  <xsl:include href="many.xsl"/>

  <xsl:template match="Collection" mode="suite">
    <xsl:if test="Unreadable">
      <testsuite name="diskspd.unreadable" time="0.000">
        <xsl:for-each select="Unreadable">
          <testcase classname="diskspd.unreadable" name="{@File}">
            <xsl:call-template name="outcome">
              <xsl:with-param name="element" select="'error'"/>
              <xsl:with-param name="type" select="'unreadable'"/>
              <xsl:with-param name="why" select="."/>
            </xsl:call-template>
          </testcase>
        </xsl:for-each>
      </testsuite>
    </xsl:if>
    <xsl:for-each select="$m:setups">
      <testsuite name="diskspd.{@Name}" hostname="{@Host}" time="0.000">
        <xsl:apply-templates select="key('m:results', @Id)" mode="cases">
          <xsl:with-param name="class" select="concat('diskspd.', @Name)"/>
        </xsl:apply-templates>
        <system-out>
          <xsl:if test="@Against">
            <xsl:value-of select="concat(f:if(@Alike = 'true', 'Against ', 'Not compared with '),
                key('m:setup', @Against)/@Name, '. Differences: ', f:or(m:differences(), 'none recorded'), $nl)"/>
          </xsl:if>
          <xsl:for-each select="Figure[position() &lt;= 3 or count($m:setups) &lt;= 100]">
            <xsl:value-of select="concat(m:title(), ' ', m:cell(.), $nl)"/>
          </xsl:for-each>
          <xsl:for-each select="key('history-of-setup', @Id)/Change">
            <xsl:value-of select="concat('Step at result ', @At, ' (', @File, '): ', m:title(), ' ',
                f:change(@Percent), '. Changed in the machine: ', m:cause(), $nl)"/>
          </xsl:for-each>
        </system-out>
      </testsuite>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Result" mode="cases">
    <xsl:param name="class"/>
    <testcase classname="{$class}" name="{@File}">
      <xsl:choose>
        <xsl:when test="@State != 'complete' and @State != 'invalid'">
          <xsl:call-template name="outcome">
            <xsl:with-param name="element" select="'error'"/>
            <xsl:with-param name="type" select="@State"/>
            <xsl:with-param name="why" select="f:or(@Problem, 'The batch did not reach its end.')"/>
          </xsl:call-template>
        </xsl:when>
        <xsl:when test="not(Limit/@Verdict = @Verdict)">
          <xsl:call-template name="verdict">
            <xsl:with-param name="why" select="'Its runs do not allow a pass.'"/>
          </xsl:call-template>
        </xsl:when>
      </xsl:choose>
      <xsl:if test="@State = 'invalid'">
        <system-out><xsl:value-of select="concat('Invalid: ', @Problem)"/></system-out>
      </xsl:if>
    </testcase>
    <xsl:for-each select="Limit">
      <testcase classname="{$class}" name="{../@File}: {@Text}">
        <xsl:call-template name="verdict"><xsl:with-param name="why" select="@Why"/></xsl:call-template>
      </testcase>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
