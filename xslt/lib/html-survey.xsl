<?xml version="1.0" encoding="UTF-8"?>
<!-- The page of a survey. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math str f r x">

  <xsl:variable name="x:survey-tiles">
    <tile id="read-latency" title="One read takes">the usual wait for a little data</tile>
    <tile id="read-iops" title="Small reads">requests of 4 KiB a second, as a database makes</tile>
    <tile id="read-mibps" title="Reading large files">as in a restore or a scan</tile>
    <tile id="commit-latency" title="Saving one write takes">until it would survive a power cut</tile>
    <tile id="write-iops" title="Small writes">requests of 4 KiB a second</tile>
    <tile id="write-mibps" title="Writing large files">as in a backup or a copy</tile>
  </xsl:variable>

  <!-- The finished run of the time span of that name. -->
  <func:function name="x:survey-run">
    <xsl:param name="name"/>
    <func:result select="$detailed-runs[@Name = $name][@End = 'complete']"/>
  </func:function>

  <xsl:template match="Survey">
    <xsl:variable name="tone" select="f:if(@Trust = 'invalid' or $summaries/Failure, 'fail',
        f:if(@Finished = 'false', 'suspect'))"/>
    <xsl:variable name="tiles" select="exsl:node-set($x:survey-tiles)/tile[@id = current()/Figure/@Name]"/>
    <header>
      <xsl:for-each select=".."><xsl:call-template name="eyebrow"/></xsl:for-each>
      <h1 class="answer"><xsl:value-of select="Headline"/></h1>
      <p class="advice {$tone}"><b>What to do</b><xsl:value-of select="concat(' ', Advice)"/></p>
      <p class="extent"><b>What was run</b><xsl:value-of select="concat(' ', r:extent())"/></p>
      <p class="over"><xsl:value-of select="r:survey-subject()"/></p>
      <xsl:if test="$tiles">
        <dl class="tiles thirds{f:if(@Trust = 'invalid', ' doubted')}">
          <xsl:for-each select="$tiles">
            <div>
              <xsl:call-template name="tile">
                <xsl:with-param name="title" select="@title"/>
                <xsl:with-param name="id" select="@id"/>
                <xsl:with-param name="shown" select="r:survey-figure(@id)"/>
                <xsl:with-param name="meaning" select="string()"/>
              </xsl:call-template>
            </div>
          </xsl:for-each>
        </dl>
      </xsl:if>
    </header>
    <section id="survey">
      <xsl:variable name="facts">
        <xsl:call-template name="r:survey-findings"/>
        <xsl:call-template name="r:survey-other-figures"/>
      </xsl:variable>
      <dl class="facts">
        <xsl:for-each select="exsl:node-set($facts)/fact[string()]">
          <dt><xsl:value-of select="@name"/></dt>
          <dd>
            <xsl:for-each select="line | self::*[not(line)]"><div><xsl:value-of select="x:unbroken(.)"/></div></xsl:for-each>
          </dd>
        </xsl:for-each>
      </dl>
    </section>
    <section>
      <xsl:call-template name="chart-card">
        <xsl:with-param name="charts">
          <xsl:call-template name="survey-course">
            <xsl:with-param name="measure" select="'iops'"/>
            <xsl:with-param name="title" select="'Small requests a second'"/>
            <xsl:with-param name="unit" select="'count'"/>
          </xsl:call-template>
          <xsl:call-template name="survey-course">
            <xsl:with-param name="measure" select="'mibps'"/>
            <xsl:with-param name="title" select="'Speed with large files'"/>
            <xsl:with-param name="unit" select="'mibps'"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </section>
    <section>
      <xsl:call-template name="chart-card">
        <xsl:with-param name="charts">
          <xsl:apply-templates select="Figure[@Name = 'depth']" mode="survey-depths"/>
        </xsl:with-param>
      </xsl:call-template>
    </section>
  </xsl:template>

  <!-- The writes begin where the reads end, as they did. -->
  <xsl:template name="survey-course">
    <xsl:param name="measure"/>
    <xsl:param name="title"/>
    <xsl:param name="unit"/>
    <xsl:variable name="reads" select="x:survey-run(concat('read-', $measure))"/>
    <xsl:variable name="both" select="$reads | x:survey-run(concat('write-', $measure))"/>
    <xsl:if test="$both">
      <plot id="survey-{$measure}" title="{$title}" unit="{$unit}" x-title="time under full load"
          note="a step down would be a burst, or a cache, that ran out">
        <xsl:call-template name="linear-axis">
          <xsl:with-param name="most" select="sum($both/@Seconds)"/>
          <xsl:with-param name="kind" select="'seconds'"/>
          <xsl:with-param name="tight" select="true()"/>
          <xsl:with-param name="steps" select="8"/>
        </xsl:call-template>
        <xsl:for-each select="$both">
          <xsl:variable name="writes" select="starts-with(@Name, 'write')"/>
          <xsl:variable name="start" select="$writes * sum($reads/@Seconds)"/>
          <xsl:variable name="end" select="$start + @Seconds"/>
          <xsl:variable name="scale" select="r:value(., $measure) div r:value(., 'iops')"/>
          <xsl:variable name="series" select="Load/Series[@Op = 'total']"/>
          <xsl:variable name="rates" select="str:tokenize($series/@Iops)"/>
          <!-- Single intervals hold too few large requests for a line that looks as level as it is. -->
          <xsl:variable name="joined" select="ceiling(200 div $series/@IntervalMilliseconds)"/>
          <xsl:variable name="width" select="$joined * $series/@IntervalMilliseconds div 1000"/>
          <series id="{@Name}" label="{f:if($writes, 'writing', 'reading')}" class="s{1 + $writes}">
            <xsl:for-each select="$rates[position() mod $joined = 0]">
              <xsl:variable name="at" select="position()"/>
              <xsl:copy-of select="x:interval($start + ($at - 1) * $width, $start + $at * $width, $end,
                  $scale * sum($rates[ceiling(position() div $joined) = $at]) div $joined)"/>
            </xsl:for-each>
          </series>
        </xsl:for-each>
      </plot>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Figure" mode="survey-depths">
    <xsl:variable name="knee" select="@Value"/>
    <xsl:variable name="rising" select="@Limit = 'queue'"/>
    <xsl:variable name="sustained" select="../Figure[@Name = 'read-iops']/@Value"/>
    <strips id="survey-depths" title="Small reads a second, by how many are sent at a time" unit="count"
        from-zero="" note="past full speed, more at a time only wait longer">
      <xsl:for-each select="$detailed-runs[@End = 'complete'][starts-with(@Name, 'depth-')
          or @Name = 'read-latency' or @Name = 'read-iops']">
        <xsl:sort select="Load/@Threads * Load/@RequestCount" data-type="number"/>
        <xsl:variable name="depth" select="Load/@Threads * Load/@RequestCount"/>
        <row class="s1" label="{$depth} at a time{f:if($depth = $knee and not($rising), ': full speed')}"
            value="{f:if(@Name = 'read-iops', $sustained, r:value(., 'iops'))}"/>
      </xsl:for-each>
    </strips>
  </xsl:template>
</xsl:stylesheet>
