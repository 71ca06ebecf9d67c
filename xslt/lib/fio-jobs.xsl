<?xml version="1.0" encoding="UTF-8"?>
<!-- A result as fio's three reports see it: groups of jobs, and disks. A job is a Figures element of
     a run, with the notes that src/fio/reporting.c left on its first target. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:date="http://exslt.org/dates-and-times" xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:fio="urn:diskspd:fio"
    extension-element-prefixes="func" exclude-result-prefixes="date exsl math set str f r fio">

  <xsl:include href="format.xsl"/>
  <xsl:include href="parts.xsl"/>
  <xsl:include href="summaries.xsl"/>
  <xsl:include href="pieces.xsl"/>

  <xsl:variable name="fio:version" select="concat('fio-3.33-diskspd-',
      translate($system/Tool/Version | /Results/Collection/@Version, ';&#10;&#13;', '   '))"/>

  <xsl:key name="reporting-of" match="Target/Reporting"
      use="concat(generate-id(../../..), ' ', ../@Name)"/>
  <xsl:key name="jobs-of-group" match="/job" use="@key"/>

  <!-- Those of the whole command are on the very first target. -->
  <xsl:variable name="fio:notes" select="$spans[1]/Targets/Target[1]/Reporting/Note"/>

  <!-- The runs that are reported -->

  <!-- Each point is one run: the one that went wrong, or else the round in the middle by rate, the
       slower of two. Of a search it is the capacity, or without one the lowest value tried. -->
  <xsl:variable name="fio:jobs-tree">
    <xsl:for-each select="set:distinct($summaries/@Span)">
      <xsl:variable name="all" select="key('runs-of-span', .)"/>
      <xsl:variable name="experiment" select="r:find('r:experiment', .)"/>
      <xsl:variable name="searches" select="boolean($experiment/Probe)"/>
      <xsl:variable name="answer" select="($all[@End != 'complete']/@Point)[$searches][1]
          | $experiment[$all[last()]/@End = 'complete']/Point[@Mark = 'capacity']/@Id"/>
      <xsl:for-each select="set:distinct($all/@Point)[not($searches) or . = f:or($answer,
          math:lowest($experiment/Probe/@Value)/../@Point)]">
        <xsl:variable name="rounds" select="key('runs-of-point', concat(../@Span, ' ', .))"/>
        <xsl:variable name="wrong" select="$rounds[@End != 'complete'][1]"/>
        <xsl:for-each select="$wrong | $rounds[not($wrong)]">
          <xsl:sort select="(Metric[@Name = 'iops' or @Name = 'ops']/@Value)[last()]" data-type="number"/>
          <xsl:if test="position() = ceiling(last() div 2)">
            <xsl:call-template name="fio:jobs-of-run">
              <xsl:with-param name="suffix">
                <xsl:for-each select="Setting[not($searches)]">
                  <xsl:value-of select="concat(' ', @Key, '=', @Value)"/>
                </xsl:for-each>
              </xsl:with-param>
            </xsl:call-template>
          </xsl:if>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:variable>

  <!-- Seconds since 1970. A result of Windows has only the time of its start. -->
  <xsl:variable name="fio:timed" select="$summaries[@Started]"/>
  <xsl:variable name="fio:written" select="date:seconds(concat(translate(
      substring($system/RunTime, 1, 19), '/ ', '-T'), 'Z'))"/>
  <xsl:variable name="fio:ended" select="f:max(f:max(date:seconds(string($fio:timed[last()]/@Started))
      + $fio:timed[last()]/@Seconds, $fio:written), 0)"/>
  <xsl:variable name="fio:date" select="date:add('1970-01-01T00:00:00Z',
      date:duration(floor($fio:ended)))"/>
  <xsl:variable name="fio:time" select="concat(date:day-abbreviation($fio:date), ' ',
      date:month-abbreviation($fio:date), ' ', f:right(date:day-in-month($fio:date), 2), ' ',
      substring($fio:date, 12, 8), ' ', substring($fio:date, 1, 4))"/>

  <!-- As in fio, a job's count of flushes leaves out fdatasync, though their latencies are there. -->
  <xsl:template name="fio:jobs-of-run">
    <xsl:param name="suffix"/>
    <xsl:variable name="run" select="."/>
    <xsl:variable name="span" select="generate-id(r:span(@Span))"/>
    <xsl:variable name="prefix" select="f:if($r:many-spans and @Name, concat(@Name, '.'))"/>
    <!-- EINTR, ETIMEDOUT, or for a failure without a number of its own EIO. -->
    <xsl:variable name="error" select="f:if(@End = 'complete', 0, f:if(@End = 'interrupted', 4,
        f:if(@End = 'hung', 110, f:if(@Errno &gt; 0, f:integer(@Errno), 5))))"/>
    <xsl:variable name="elapsed" select="f:integer(f:max(ceiling(f:max(
        $fio:ended - date:seconds(string(@Started)), @Seconds)), 0))"/>
    <xsl:variable name="derived">
      <xsl:if test="not(Figures)"><xsl:call-template name="fio:derive"/></xsl:if>
    </xsl:variable>
    <xsl:for-each select="Figures | exsl:node-set($derived)/Figures">
      <xsl:variable name="notes" select="r:find('reporting-of', concat($span, ' ', @First))/Note"/>
      <xsl:variable name="name" select="$notes[@About = 'name']"/>
      <xsl:variable name="group" select="$notes[@About = 'group']/@Text"/>
      <xsl:variable name="hide" select="concat(' ', $notes[@About = 'hide']/@Text, ' ')"/>
      <xsl:if test="not(contains($hide, ' job ')) or $error != 0">
        <job key="{$run/@Span} {$run/@Point} {$group}" hide="{$hide}" elapsed="{$elapsed}"
            name="{$r:piece-of}{f:if($r:piece-of and @Name != '', ': ')}{f:if($name, $name/@Text,
                concat($prefix, @Name))}{$suffix}"
            group="{f:if($group and not(string($suffix)), fio:whole($group))}"
            error="{f:if($error = 0 and @Errors &gt; 0, 5, $error)}"
            description="{f:if($name, $notes[@About = 'description']/@Text, @Path)}"
            flushes="{fio:whole(Work[@Op = 'flush'][not($name/../../FlushEvery[not(@Metadata)])]/@Ios)}"
            mixed="{$notes[@About = 'mixed']/@Text}">
          <xsl:copy-of select="@* | Work"/>
          <xsl:copy-of select="$notes"/>
        </job>
      </xsl:if>
    </xsl:for-each>
  </xsl:template>

  <!-- For a result of Windows or of an earlier release, what its metrics tell. -->
  <xsl:template name="fio:derive">
    <xsl:variable name="run" select="."/>
    <xsl:variable name="ranks" select="str:tokenize('50 90 95 99 99.9 99.99')"/>
    <xsl:if test="not(Load)"><Figures Name="{f:or(@Name, 'span')}"/></xsl:if>
    <xsl:for-each select="Load">
      <xsl:variable name="target" select="@Name"/>
      <xsl:variable name="seconds" select="number(f:or(@Seconds, $run/@Seconds))"/>
      <Figures Name="{@Name}" Path="{@Path}" Milliseconds="{f:integer(ceiling($seconds * 1000))}"
          StartMilliseconds="0" Percentiles="50.000000 90.000000 95.000000 99.000000 99.900000 99.990000">
        <xsl:copy-of select="@RequestCount | @Threads"/>
        <xsl:for-each select="str:tokenize('read write trim flush')">
          <xsl:variable name="of" select="concat($target, '.', ., '.')"/>
          <xsl:variable name="ios" select="r:value($run, concat($of, 'ios'))"/>
          <xsl:variable name="bytes" select="f:max(r:value($run, concat($of, 'bytes')), 0)"/>
          <xsl:variable name="max" select="r:value($run, concat($of, 'max'))"/>
          <xsl:variable name="mean" select="r:value($run, concat($of, 'mean'))"/>
          <xsl:if test="$ios &gt; 0">
            <Work Op="{.}" Ios="{f:integer($ios)}" Bytes="{f:integer($bytes)}"
                Iops="{fio:decimal(f:ratio($ios, $seconds))}"
                BytesPerSecond="{fio:whole(f:ratio($bytes, $seconds))}">
              <xsl:if test="$mean">
                <Latency Count="{f:integer($ios)}" Mean="{fio:decimal($mean * 1000000)}"
                    Min="{fio:whole(round(r:value($run, concat($of, 'min')) * 1000000))}"
                    Max="{fio:whole(round($max * 1000000))}">
                  <!-- A percentile with too few samples behind it is the maximum. -->
                  <xsl:if test="$max">
                    <xsl:attribute name="Percentiles">
                      <xsl:for-each select="$ranks">
                        <xsl:value-of select="concat(fio:whole(round(1000000
                            * f:or(r:value($run, concat($of, 'p', .)), $max))), ' ')"/>
                      </xsl:for-each>
                    </xsl:attribute>
                  </xsl:if>
                </Latency>
              </xsl:if>
            </Work>
          </xsl:if>
        </xsl:for-each>
      </Figures>
    </xsl:for-each>
  </xsl:template>

  <!-- Groups -->

  <!-- Each holds its jobs, and a total for each operation. The rate of several jobs is taken from
       the first one's start to the last one's end. -->
  <xsl:variable name="fio:groups-tree">
    <xsl:for-each select="set:distinct(exsl:node-set($fio:jobs-tree)/job/@key)">
      <xsl:variable name="jobs" select="key('jobs-of-group', .)"/>
      <group id="{f:or(../@group, position() - 1)}">
        <xsl:for-each select="str:tokenize('read write trim mixed')">
          <xsl:variable name="op" select="string()"/>
          <xsl:variable name="works" select="$jobs/Work[@Op = $op]
              | $jobs[$op = 'mixed']/Work[@Op != 'flush'][last()]"/>
          <xsl:for-each select="$works/..">
            <xsl:sort select="@StartMilliseconds + @Milliseconds" data-type="number" order="descending"/>
            <xsl:if test="position() = 1">
              <total op="{$op}" bytes="{f:integer(sum($works/@Bytes))}"
                  rate="{f:if($works[2], fio:whole(f:ratio(1000 * sum($works/@Bytes), @StartMilliseconds
                      + @Milliseconds - math:min($works/../@StartMilliseconds))), $works/@BytesPerSecond)}"
                  least="{fio:whole(math:min($works/@BytesPerSecond))}"
                  most="{fio:whole(math:max($works/@BytesPerSecond))}"
                  shortest="{fio:whole(math:min($works/../@Milliseconds))}"
                  longest="{fio:whole(math:max($works/../@Milliseconds))}"/>
            </xsl:if>
          </xsl:for-each>
        </xsl:for-each>
        <xsl:copy-of select="$jobs"/>
      </group>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="fio:groups" select="exsl:node-set($fio:groups-tree)/group"/>

  <!-- Disks, over all runs -->

  <xsl:variable name="fio:disks-tree">
    <xsl:variable name="seen" select="$runs/Summary/Storage/Device[@Kind != 'partition'][Activity]
        [not($fio:notes[@About = 'no disks'])]"/>
    <xsl:for-each select="set:distinct($seen/@Name)">
      <xsl:variable name="counts" select="$seen[@Name = current()]/Activity"/>
      <disk name="{.}" read_ios="{fio:whole(sum($counts/@Reads))}"
          write_ios="{fio:whole(sum($counts/@Writes))}"
          read_merges="{fio:whole(sum($counts/@ReadMerges))}"
          write_merges="{fio:whole(sum($counts/@WriteMerges))}"
          read_ticks="{fio:whole(sum($counts/@ReadMilliseconds))}"
          write_ticks="{fio:whole(sum($counts/@WriteMilliseconds))}"
          in_queue="{fio:whole(sum($counts/@QueueMilliseconds))}"
          util="{fio:decimal(f:min(100, f:ratio(sum($counts/@BusyMilliseconds) div 10,
              sum($counts/../../../Counters/@Seconds))))}"/>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="fio:disks" select="exsl:node-set($fio:disks-tree)/disk"/>

  <!-- What the checks found -->

  <xsl:variable name="fio:witnesses" select="r:witnesses($summaries)"/>
  <xsl:variable name="fio:findings-tree">
    <xsl:call-template name="r:findings">
      <xsl:with-param name="chosen" select="$fio:witnesses"/>
    </xsl:call-template>
  </xsl:variable>
  <xsl:variable name="fio:findings"
      select="exsl:node-set($fio:findings-tree)/finding[@Status != 'not-checked']"/>

  <!-- Figures -->

  <!-- These two give 0 for what is absent or no number, and never an exponent. -->
  <func:function name="fio:whole">
    <xsl:param name="value"/>
    <xsl:choose>
      <xsl:when test="$value &gt; 0 and $value &lt; 100000000000000000000">
        <func:result select="format-number(floor($value), '0')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="'0'"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="fio:decimal">
    <xsl:param name="value"/>
    <xsl:choose>
      <xsl:when test="$value &gt; 0 and $value &lt; 100000000000000000000">
        <func:result select="format-number($value, '0.000000')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="'0.000000'"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The work of a job under one of fio's headings. The total comes last, if there is one. -->
  <func:function name="fio:work">
    <xsl:param name="op"/>
    <func:result select="Work[@Op = $op] | self::*[$op = 'mixed']/Work[@Op != 'flush'][last()]"/>
  </func:function>

  <!-- The headings of the current job. -->
  <func:function name="fio:ops">
    <xsl:param name="usual" select="'read write trim'"/>
    <func:result select="str:tokenize(concat(substring($usual, 1 div (@mixed != 'only')),
        substring(' mixed', 1 div (@mixed != ''))))"/>
  </func:function>

  <!-- A job's share of its group's rate, in percent. -->
  <func:function name="fio:share">
    <xsl:param name="work"/>
    <xsl:param name="op"/>
    <func:result select="f:min(100, f:ratio(102400 * sum($work/Samples[@Of = 'kibps']/@Mean),
        $work/../../*[position() &lt;= 4][@op = $op]/@rate))"/>
  </func:function>

  <!-- Short transfers are not counted by direction, so they go with a job's first. -->
  <func:function name="fio:short">
    <xsl:param name="work"/>
    <func:result select="sum($work[not(preceding-sibling::Work) or @Op = 'total']/../@ShortTransfers)"/>
  </func:function>

  <!-- The kind is clat, lat or sync. Only a note gives lat any. -->
  <func:function name="fio:has-percentiles">
    <xsl:param name="times"/>
    <xsl:param name="kind"/>
    <xsl:variable name="asked" select="$times/../../Note[@About = 'percentiles']"/>
    <func:result select="$times/@Percentiles and (not($asked) and $kind != 'lat'
        or contains(concat(' ', $asked/@Text, ' '), concat(' ', $kind, ' ')))"/>
  </func:function>

  <!-- A list of percentages, which is all zeros if it is absent. -->
  <func:function name="fio:shares">
    <xsl:param name="list"/>
    <func:result select="str:tokenize(concat($list, substring(
        '0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0', 1 div not($list))))"/>
  </func:function>

  <xsl:variable name="fio:depths" select="str:tokenize('1 2 4 8 16 32 &gt;=64')"/>
  <xsl:variable name="fio:batches" select="str:tokenize('0 4 8 16 32 64 &gt;=64')"/>
  <!-- Nanoseconds, microseconds and milliseconds in turn. -->
  <xsl:variable name="fio:classes" select="str:tokenize('2 4 10 20 50 100 250 500 750 1000
      2 4 10 20 50 100 250 500 750 1000 2 4 10 20 50 100 250 500 750 1000 2000 &gt;=2000')"/>
</xsl:stylesheet>
