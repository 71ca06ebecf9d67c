<?xml version="1.0" encoding="UTF-8"?>
<!-- JUnit XML for CI servers: a suite for each time span, with a case for each requirement at each
     point. A missed limit is a failure; an undecided one, or a run that did not finish, is an
     error. Checks alone fail nothing. Jenkins's schema allows a time three decimals, and no count of
     skipped cases on the root. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local" extension-element-prefixes="func"
    exclude-result-prefixes="exsl set f r x">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/many-junit.xsl"/>
  <xsl:output method="xml" encoding="UTF-8" indent="yes"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><CpuUtilization><Average/></CpuUtilization><Latency/>
      <Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile><TimeSpans><TimeSpan children="none"/></TimeSpans></Profile>
    <Experiment/><Warnings/><FailedTry/>
    <TimeSpan>
      <Summary>
        <Metric if="contains(../@Backend, 'files')"
            measures="count ops bytes mibps mean p50 p99 max errors seconds"/>
        <!-- A run's headline does not tell reads from writes. -->
        <Metric measures="ios count iops ops mibps mean p50 p99 max errors"
            if="not(contains(concat('.', @Name), '.read.') or contains(concat('.', @Name), '.write.'))"/>
        <Check if="@Status != 'ok'"/><Failure/><OutageNote/><Setting/><Rank/><Load children="none"/>
      </Summary>
    </TimeSpan>
  </needs>

  <xsl:template match="/Results">
    <xsl:variable name="suites">
      <xsl:apply-templates select="Collection | $experiments" mode="suite"/>
      <xsl:apply-templates select="$plain-runs" mode="suite"/>
      <!-- A batch that was killed wrote nothing of the time spans that were still to come. -->
      <xsl:variable name="missing"
          select="count($spans) - count(set:distinct(($experiments | $plain-runs)/@Span))"/>
      <xsl:if test="$missing &gt; 0">
        <testsuite name="diskspd.unfinished" hostname="{$system/ComputerName}" time="0.000">
          <testcase classname="diskspd.unfinished" name="every time span ran">
            <xsl:call-template name="outcome">
              <xsl:with-param name="element" select="'error'"/>
              <xsl:with-param name="why" select="concat($missing, ' of ', count($spans), ' time spans never ran.')"/>
            </xsl:call-template>
          </testcase>
        </testsuite>
      </xsl:if>
      <xsl:if test="FailedTry and $experiments/Requirement">
        <testsuite name="diskspd.resumed" hostname="{$system/ComputerName}"
            time="{f:fixed(sum(FailedTry/@Seconds), 3)}">
          <xsl:apply-templates select="FailedTry" mode="cases"/>
        </testsuite>
      </xsl:if>
    </xsl:variable>
    <xsl:variable name="all" select="exsl:node-set($suites)/testsuite"/>
    <testsuites name="diskspd">
      <xsl:call-template name="counts">
        <xsl:with-param name="cases" select="$all/testcase"/>
      </xsl:call-template>
      <xsl:for-each select="$all">
        <xsl:copy>
          <xsl:copy-of select="@*"/>
          <xsl:call-template name="counts">
            <xsl:with-param name="cases" select="testcase"/>
          </xsl:call-template>
          <xsl:attribute name="skipped">
            <xsl:value-of select="count(testcase/skipped)"/>
          </xsl:attribute>
          <xsl:copy-of select="*"/>
          <xsl:if test="position() = 1 and $r:warnings">
            <system-err><xsl:value-of select="concat(f:join($r:warnings, $nl), $nl)"/></system-err>
          </xsl:if>
        </xsl:copy>
      </xsl:for-each>
    </testsuites>
  </xsl:template>

  <xsl:template name="counts">
    <xsl:param name="cases"/>
    <xsl:attribute name="tests"><xsl:value-of select="count($cases)"/></xsl:attribute>
    <xsl:attribute name="failures"><xsl:value-of select="count($cases/failure)"/></xsl:attribute>
    <xsl:attribute name="errors"><xsl:value-of select="count($cases/error)"/></xsl:attribute>
  </xsl:template>

  <!-- Some servers show only the message, and others only the text. -->
  <xsl:template name="outcome">
    <xsl:param name="element"/>
    <xsl:param name="type"/>
    <xsl:param name="why"/>
    <xsl:element name="{$element}">
      <xsl:if test="$type">
        <xsl:attribute name="type"><xsl:value-of select="$type"/></xsl:attribute>
      </xsl:if>
      <xsl:attribute name="message"><xsl:value-of select="$why"/></xsl:attribute>
      <xsl:value-of select="$why"/>
    </xsl:element>
  </xsl:template>

  <func:function name="x:suite-name">
    <xsl:param name="holder"/>
    <func:result select="concat('diskspd.', f:or($holder/@Name, concat('span', $holder/@Span)))"/>
  </func:function>

  <xsl:template match="Experiment" mode="suite">
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <testsuite name="{x:suite-name(.)}" hostname="{$system/ComputerName}"
        time="{f:fixed(sum($own/@Seconds), 3)}">
      <xsl:apply-templates select="Point" mode="cases">
        <xsl:with-param name="requirements" select="Requirement"/>
      </xsl:apply-templates>
      <xsl:apply-templates select="$own[@End != 'complete']" mode="cases"/>
      <xsl:if test="r:has-unlimited-errors(.)">
        <testcase classname="{x:suite-name(.)}" name="no request failed">
          <xsl:call-template name="errors"><xsl:with-param name="own" select="$own"/></xsl:call-template>
        </testcase>
      </xsl:if>
      <!-- A search that finds no answer, or a batch cut short, has no point to carry its
           verdict. -->
      <xsl:for-each select="Requirement[@Verdict = 'fail' or @Verdict = 'inconclusive']">
        <xsl:if test="not(../Point/Judgement[@Requirement = current()/@Id][@Counts = 'true']
            [@Verdict = current()/@Verdict])">
          <testcase classname="{x:suite-name(..)}" name="{.}">
            <xsl:call-template name="verdict">
              <xsl:with-param name="why" select="../Answer"/>
            </xsl:call-template>
          </testcase>
        </xsl:if>
      </xsl:for-each>
      <xsl:call-template name="remarks">
        <xsl:with-param name="answer" select="f:join(Answer | Note, $nl)"/>
        <xsl:with-param name="own" select="$own"/>
      </xsl:call-template>
    </testsuite>
  </xsl:template>

  <xsl:template match="Summary" mode="suite">
    <testsuite name="{x:suite-name(.)}" hostname="{$system/ComputerName}"
        time="{f:fixed(sum(@Seconds), 3)}">
      <xsl:apply-templates select="." mode="cases"/>
      <xsl:call-template name="remarks">
        <xsl:with-param name="answer" select="r:run-answer(.)"/>
        <xsl:with-param name="own" select="."/>
      </xsl:call-template>
    </testsuite>
  </xsl:template>

  <xsl:template match="Point" mode="cases">
    <xsl:param name="requirements"/>
    <xsl:variable name="class" select="x:suite-name(..)"/>
    <xsl:variable name="where" select="f:if(string(@Label), concat(' at ', @Label))"/>
    <!-- A limit on each of several targets also has a case for each. -->
    <xsl:for-each select="Judgement | Target/Judgement[@Counts = 'true']
        [not(x:is-named(., $requirements))]">
      <testcase classname="{$class}" name="{$requirements[@Id = current()/@Requirement]}{$where}{
          f:if(parent::Target, concat(': ', ../@Name, ' (', ../@Path, ')'))}">
        <xsl:choose>
          <xsl:when test="@Counts = 'true'">
            <xsl:call-template name="verdict">
              <xsl:with-param name="why" select="."/>
            </xsl:call-template>
          </xsl:when>
          <xsl:otherwise>
            <xsl:call-template name="outcome">
              <xsl:with-param name="element" select="'skipped'"/>
              <xsl:with-param name="why" select="concat('A probe of the search. ', .)"/>
            </xsl:call-template>
          </xsl:otherwise>
        </xsl:choose>
        <system-out><xsl:value-of select="."/></system-out>
      </testcase>
    </xsl:for-each>
    <xsl:if test="not(Judgement)">
      <testcase classname="{$class}" name="measured{$where}">
        <xsl:if test="@Runs = 0"><skipped message="Never run.">Never run.</skipped></xsl:if>
        <system-out>
          <xsl:value-of select="concat(r:shown(., ../@Metric), ' ', ../@Metric)"/>
        </system-out>
      </testcase>
    </xsl:if>
  </xsl:template>

  <!-- Whether a target's judgement is of a limit that names it, and so repeats the point's. -->
  <func:function name="x:is-named">
    <xsl:param name="judgement"/>
    <xsl:param name="requirements"/>
    <func:result select="starts-with($requirements[@Id = $judgement/@Requirement]/@Metric,
        concat($judgement/../@Name, '.'))"/>
  </func:function>

  <xsl:template name="verdict">
    <xsl:param name="why"/>
    <xsl:if test="@Verdict = 'fail' or @Verdict = 'inconclusive'">
      <xsl:call-template name="outcome">
        <xsl:with-param name="element" select="f:if(@Verdict = 'fail', 'failure', 'error')"/>
        <xsl:with-param name="type" select="@Verdict"/>
        <xsl:with-param name="why" select="$why"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Summary" mode="cases">
    <xsl:variable name="label" select="r:run-label(.)"/>
    <testcase classname="{x:suite-name(.)}" time="{f:fixed(sum(@Seconds), 3)}"
        name="run{f:if(Load, ' on ')}{f:join(set:distinct(Load/@Path))}{f:if($label,
            concat(' (', $label, ')'))}">
      <xsl:if test="@End != 'complete'">
        <xsl:call-template name="outcome">
          <xsl:with-param name="element" select="'error'"/>
          <xsl:with-param name="type" select="@End"/>
          <xsl:with-param name="why" select="r:ending(.)"/>
        </xsl:call-template>
      </xsl:if>
      <xsl:if test="r:has-unlimited-errors(.)">
        <xsl:call-template name="errors"><xsl:with-param name="own" select="."/></xsl:call-template>
      </xsl:if>
    </testcase>
  </xsl:template>

  <xsl:template name="errors">
    <xsl:param name="own"/>
    <xsl:call-template name="outcome">
      <xsl:with-param name="element" select="'error'"/>
      <xsl:with-param name="type" select="'errors'"/>
      <xsl:with-param name="why" select="concat(f:plural(sum($own/OutageNote/@Errors), 'request'),
          ' failed, and no limit on errors or outage allows that.')"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="FailedTry" mode="cases">
    <testcase classname="diskspd.resumed" name="failed try {position()}">
      <xsl:call-template name="outcome">
        <xsl:with-param name="element" select="'error'"/>
        <xsl:with-param name="type" select="@End"/>
        <xsl:with-param name="why" select="Failure"/>
      </xsl:call-template>
    </testcase>
  </xsl:template>

  <xsl:template name="remarks">
    <xsl:param name="answer"/>
    <xsl:param name="own"/>
    <system-out>
      <xsl:value-of select="concat($answer, $nl, r:trust-line($own), $nl)"/>
      <xsl:for-each select="r:outage-notes($own)"><xsl:value-of select="concat(., $nl)"/></xsl:for-each>
      <xsl:variable name="findings">
        <xsl:call-template name="r:findings">
          <xsl:with-param name="chosen" select="$own"/>
          <xsl:with-param name="most" select="64"/>
        </xsl:call-template>
      </xsl:variable>
      <xsl:for-each select="exsl:node-set($findings)/finding">
        <xsl:value-of select="concat(r:finding-line(.), $nl)"/>
      </xsl:for-each>
      <xsl:variable name="targets">
        <xsl:call-template name="r:targets-table"/>
        <xsl:call-template name="r:scenario-tables">
          <xsl:with-param name="chosen" select="self::Summary"/>
          <xsl:with-param name="most" select="1000"/>
        </xsl:call-template>
        <xsl:if test="self::Summary[Load[2]]/Load[not(@Scenarios)]">
          <xsl:call-template name="r:ranked-table">
            <xsl:with-param name="chosen" select="."/>
            <xsl:with-param name="each" select="count(Load)"/>
          </xsl:call-template>
        </xsl:if>
      </xsl:variable>
      <xsl:apply-templates select="exsl:node-set($targets)/table" mode="plain"/>
      <xsl:for-each select="r:scenario-example(self::Experiment)">
        <xsl:variable name="tables">
          <xsl:call-template name="r:scenario-tables">
            <xsl:with-param name="chosen" select="."/>
            <xsl:with-param name="most" select="1000"/>
          </xsl:call-template>
        </xsl:variable>
        <xsl:value-of select="concat(r:example-title(.), ':', $nl)"/>
        <xsl:apply-templates select="exsl:node-set($tables)/table" mode="plain"/>
      </xsl:for-each>
      <xsl:for-each select="r:hosts-run($own)">
        <xsl:variable name="table"><xsl:call-template name="hosts-table"/></xsl:variable>
        <xsl:value-of select="concat(r:hosts-title(.), ':', $nl)"/>
        <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain"/>
      </xsl:for-each>
    </system-out>
  </xsl:template>
</xsl:stylesheet>
