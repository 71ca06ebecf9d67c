<?xml version="1.0" encoding="UTF-8"?>
<!-- fio's JSON report, in its order and layout, since scripts also search it by lines. The member
     "diskspd" is added. Each member is written with the comma and the line break before it. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:date="http://exslt.org/dates-and-times" xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:fio="urn:diskspd:fio"
    extension-element-prefixes="func" exclude-result-prefixes="date exsl math set str f r fio">

  <xsl:include href="lib/json-string.xsl"/>
  <xsl:include href="lib/fio-jobs.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/><TimeSpan if="$windows"/><Experiment/><Warnings/>
    <Profile><TimeSpans><TimeSpan><Targets><Target><Reporting/><FlushEvery/></Target></Targets></TimeSpan></TimeSpans></Profile>
    <TimeSpan>
      <Summary>
        <Metric measures="ops ios bytes iops mean min max p50 p90 p95 p99 p99.9 p99.99"/>
        <Check if="@Status != 'ok'"/><Failure/><OutageNote/><Setting/><Load children="none"/><Figures/><Counters/>
        <Storage><Device><Activity children="none"/></Device></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- What goes before the name of a member at each depth, and between that and its value. -->
  <xsl:variable name="at1" select="',&#10;  &quot;'"/>
  <xsl:variable name="at2" select="',&#10;    &quot;'"/>
  <xsl:variable name="at3" select="',&#10;      &quot;'"/>
  <xsl:variable name="at4" select="',&#10;        &quot;'"/>
  <xsl:variable name="at5" select="',&#10;          &quot;'"/>
  <xsl:variable name="at6" select="',&#10;            &quot;'"/>
  <xsl:variable name="is" select="'&quot; : '"/>

  <!-- A member that holds others. -->
  <func:function name="fio:holder">
    <xsl:param name="at"/>
    <xsl:param name="name"/>
    <xsl:param name="members"/>
    <xsl:param name="ends" select="'{}'"/>
    <func:result select="concat($at, $name, $is, substring($ends, 1, 1), substring($members, 2),
        substring($at, 2, string-length($at) - 2), substring($ends, 2))"/>
  </func:function>

  <!-- One of the objects in an array of the top level. -->
  <func:function name="fio:item">
    <xsl:param name="members"/>
    <func:result select="concat(',&#10;    {', substring($members, 2), '&#10;    }')"/>
  </func:function>

  <!-- The notes about "KIND NAME", as members. -->
  <func:function name="fio:options">
    <xsl:param name="at"/>
    <xsl:param name="notes"/>
    <xsl:variable name="members">
      <xsl:for-each select="$notes">
        <xsl:value-of select="concat($at, substring(f:json(substring-after(@About, ' ')), 2), ' : ',
            f:json(@Text))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="string($members)"/>
  </func:function>

  <func:function name="fio:strings">
    <xsl:param name="name"/>
    <xsl:param name="nodes"/>
    <xsl:variable name="items">
      <xsl:for-each select="$nodes">
        <xsl:value-of select="concat(',&#10;      ', f:json(.))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="fio:holder($at2, $name, $items, '[]')"/>
  </func:function>

  <xsl:template match="/Results[@PieceOf]" priority="2">
    <xsl:apply-templates select="$fio:groups/job"/>
  </xsl:template>

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:variable name="last" select="f:max(date:seconds(string(Collection/@Latest)), 0)"/>
    <xsl:value-of select="concat('{&#10;  &quot;fio version', $is, f:json($fio:version),
        $at1, 'timestamp', $is, fio:whole($last), $at1, 'timestamp_ms', $is, fio:whole($last * 1000),
        $at1, 'jobs', $is, '[', $r:gap, ',', $r:gap, '&#10;  ]', fio:holder($at1, 'diskspd', concat(
        $at2, 'trust', $is, f:json(f:if(Collection/Unreadable, 'invalid', r:worst(Collection/Result/@Trust))),
        $at2, 'results', $is, count(Collection/Result),
        fio:strings('failures', Collection/Unreadable | Collection/Result/@Problem),
        fio:strings('answers', Collection/Headline))), '&#10;}&#10;')"/>
  </xsl:template>

  <xsl:template match="/Results">
    <xsl:variable name="globals" select="$fio:notes[starts-with(@About, 'global ')]"/>
    <xsl:value-of select="concat('{&#10;  &quot;fio version', $is, f:json($fio:version),
        $at1, 'timestamp', $is, fio:whole($fio:ended),
        $at1, 'timestamp_ms', $is, fio:whole($fio:ended * 1000),
        $at1, 'time', $is, f:json($fio:time),
        f:if($globals, fio:holder($at1, 'global options', fio:options($at2, $globals))),
        $at1, 'jobs', $is, '[')"/>
    <xsl:apply-templates select="$fio:groups/job"/>
    <xsl:text>&#10;  ]</xsl:text>
    <xsl:if test="$fio:disks">
      <xsl:variable name="items"><xsl:apply-templates select="$fio:disks"/></xsl:variable>
      <xsl:value-of select="fio:holder($at1, 'disk_util', $items, '[]')"/>
    </xsl:if>
    <xsl:variable name="checks">
      <xsl:for-each select="$fio:findings">
        <line><xsl:value-of select="r:finding-line(.)"/></line>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat(fio:holder($at1, 'diskspd', concat(
        $at2, 'trust', $is, f:json(r:worst($fio:witnesses/@Trust)),
        $at2, 'meaning', $is, f:json(r:trust-meaning($fio:witnesses)),
        $at2, 'runs', $is, count($summaries[@Seconds &gt; 0]),
        fio:strings('checks', exsl:node-set($checks)/line),
        fio:strings('failures', $summaries/Failure), fio:strings('outages', $summaries/OutageNote),
        fio:strings('answers', $experiments/Answer),
        fio:strings('warnings', $r:warnings))), '&#10;}&#10;')"/>
  </xsl:template>

  <xsl:template match="disk">
    <xsl:variable name="members">
      <xsl:for-each select="@*[position() &gt; 1]">
        <xsl:value-of select="concat($at3, name(), $is, .)"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="fio:item(concat($at3, 'name', $is, f:json(@name), $members))"/>
  </xsl:template>

  <xsl:template match="job">
    <xsl:variable name="job" select="."/>
    <xsl:variable name="flush" select="Work[@Op = 'flush']"/>
    <xsl:variable name="shares"
        select="fio:shares(@Latencies[not(contains(../@hide, ' clat '))])"/>
    <break/>
    <xsl:value-of select="concat(f:if(position() &gt; 1, ','),
        '&#10;    {&#10;      &quot;jobname', $is, f:json(@name), $at3, 'groupid', $is, ../@id,
        $at3, 'error', $is, @error, $at3, 'eta', $is, 0, $at3, 'elapsed', $is, @elapsed,
        fio:holder($at3, 'job options', fio:options($at4, Note[starts-with(@About, 'option ')])))"/>
    <xsl:for-each select="fio:ops()">
      <xsl:variable name="op" select="string()"/>
      <xsl:for-each select="$job">
        <xsl:variable name="work" select="fio:work($op)"/>
        <xsl:choose>
          <xsl:when test="$work">
            <xsl:value-of select="fio:holder($at3, $op, fio:direction($work, $op))"/>
          </xsl:when>
          <xsl:otherwise><xsl:value-of select="fio:holder($at3, $op, $unused)"/></xsl:otherwise>
        </xsl:choose>
        <xsl:if test="$op = 'trim'">
          <xsl:value-of select="fio:holder($at3, 'sync', concat($at4, 'total_ios', $is,
              $job/@flushes,
              fio:latency('lat_ns', $flush/Latency[not(contains($job/@hide, ' clat '))], 'sync')))"/>
        </xsl:if>
      </xsl:for-each>
    </xsl:for-each>
    <xsl:value-of select="concat($at3, 'job_runtime', $is, fio:whole(@ThreadMilliseconds),
        $at3, 'usr_cpu', $is, fio:decimal(@UserPercent),
        $at3, 'sys_cpu', $is, fio:decimal(@KernelPercent), $at3, 'ctx', $is, fio:whole(@Switches),
        $at3, 'majf', $is, fio:whole(@MajorFaults), $at3, 'minf', $is, fio:whole(@MinorFaults),
        fio:spread('iodepth_level', $fio:depths, fio:shares(@Depths), 0, 7),
        fio:spread('iodepth_submit', $fio:batches, str:tokenize(concat('0 ', @Submitted)), 0, 7),
        fio:spread('iodepth_complete', $fio:batches, str:tokenize(concat('0 ', @Collected)), 0, 7),
        fio:spread('latency_ns', $fio:classes, $shares, 0, 10),
        fio:spread('latency_us', $fio:classes, $shares, 10, 20),
        fio:spread('latency_ms', $fio:classes, $shares, 20, 32),
        $at3, 'latency_depth', $is, fio:whole(@RequestCount),
        $at3, 'latency_target', $is, fio:whole(Note[@About = 'latency target']/@Text),
        $at3, 'latency_percentile', $is,
        fio:decimal(f:or(Note[@About = 'latency percentile']/@Text, 100)),
        $at3, 'latency_window', $is, fio:whole(Note[@About = 'latency window']/@Text),
        f:if(string(@description), concat($at3, 'desc', $is, f:json(@description))), '&#10;    }')"/>
  </xsl:template>

  <!-- The percentages after the first `from`, up to number `to`. -->
  <func:function name="fio:spread">
    <xsl:param name="name"/>
    <xsl:param name="labels"/>
    <xsl:param name="shares"/>
    <xsl:param name="from"/>
    <xsl:param name="to"/>
    <xsl:variable name="members">
      <xsl:for-each select="$labels[position() &gt; $from and position() &lt;= $to]">
        <xsl:variable name="at" select="$from + position()"/>
        <xsl:value-of select="concat($at4, ., $is, fio:decimal(number($shares[$at])))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="fio:holder($at3, $name, $members)"/>
  </func:function>

  <xsl:variable name="unused" select="fio:direction(/.., '')"/>
  <xsl:variable name="untimed" select="fio:moments(/..)"/>

  <!-- Submission is not timed apart, so the whole service time counts as completion too. -->
  <func:function name="fio:direction">
    <xsl:param name="work"/>
    <xsl:param name="op"/>
    <xsl:variable name="hide" select="string($work/../@hide)"/>
    <xsl:variable name="kibps" select="$work/Samples[@Of = 'kibps']"/>
    <xsl:variable name="iops" select="$work/Samples[@Of = 'iops']"/>
    <func:result select="concat($at4, 'io_bytes', $is, fio:whole($work/@Bytes),
        $at4, 'io_kbytes', $is, fio:whole($work/@Bytes div 1024),
        $at4, 'bw_bytes', $is, fio:whole($work/@BytesPerSecond),
        $at4, 'bw', $is, fio:whole($work/@BytesPerSecond div 1024),
        $at4, 'iops', $is, fio:decimal($work/@Iops),
        $at4, 'runtime', $is, fio:whole($work/../@Milliseconds),
        $at4, 'total_ios', $is, fio:whole($work/@Ios),
        $at4, 'short_ios', $is, fio:whole(fio:short($work)), $at4, 'drop_ios', $is, 0,
        fio:holder($at4, 'slat_ns', $untimed),
        fio:latency('clat_ns', $work/Latency[not(contains($hide, ' clat '))], 'clat'),
        fio:latency('lat_ns', $work/Latency[not(contains($hide, ' lat '))], 'lat'),
        $at4, 'bw_min', $is, fio:whole($kibps/@Min), $at4, 'bw_max', $is, fio:whole($kibps/@Max),
        $at4, 'bw_agg', $is, fio:decimal(fio:share($work, $op)),
        $at4, 'bw_mean', $is, fio:decimal($kibps/@Mean),
        $at4, 'bw_dev', $is, fio:decimal($kibps/@Deviation),
        $at4, 'bw_samples', $is, fio:whole($kibps/@Count),
        $at4, 'iops_min', $is, fio:whole($iops/@Min), $at4, 'iops_max', $is, fio:whole($iops/@Max),
        $at4, 'iops_mean', $is, fio:decimal($iops/@Mean),
        $at4, 'iops_stddev', $is, fio:decimal($iops/@Deviation),
        $at4, 'iops_samples', $is, fio:whole($iops/@Count))"/>
  </func:function>

  <func:function name="fio:moments">
    <xsl:param name="times"/>
    <func:result select="concat($at5, 'min', $is, fio:whole($times/@Min),
        $at5, 'max', $is, fio:whole($times/@Max), $at5, 'mean', $is, fio:decimal($times/@Mean),
        $at5, 'stddev', $is, fio:decimal($times/@Deviation),
        $at5, 'N', $is, fio:whole($times/@Count))"/>
  </func:function>

  <func:function name="fio:latency">
    <xsl:param name="name"/>
    <xsl:param name="times"/>
    <xsl:param name="kind"/>
    <xsl:variable name="members">
      <xsl:value-of select="fio:moments($times)"/>
      <xsl:if test="fio:has-percentiles($times, $kind)">
        <xsl:variable name="values" select="str:tokenize($times/@Percentiles)"/>
        <xsl:variable name="percentiles">
          <xsl:for-each select="str:tokenize($times/../../@Percentiles)">
            <xsl:variable name="at" select="position()"/>
            <xsl:value-of select="concat($at6, fio:decimal(.), $is, fio:whole($values[$at]))"/>
          </xsl:for-each>
        </xsl:variable>
        <xsl:value-of select="fio:holder($at5, 'percentile', $percentiles)"/>
        <xsl:if test="$times/@Bins">
          <xsl:variable name="bins">
            <xsl:for-each select="str:tokenize($times/@Bins)">
              <xsl:value-of select="concat($at6, format-number(substring-before(., ':'), '0'), $is,
                  fio:whole(substring-after(., ':')))"/>
            </xsl:for-each>
          </xsl:variable>
          <xsl:value-of select="fio:holder($at5, 'bins', $bins)"/>
        </xsl:if>
      </xsl:if>
    </xsl:variable>
    <func:result select="fio:holder($at4, $name, $members)"/>
  </func:function>
</xsl:stylesheet>
