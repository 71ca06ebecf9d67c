<?xml version="1.0" encoding="UTF-8"?>
<!-- fio's normal report, with the lines that scripts search. The trust and the warnings end it. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:date="http://exslt.org/dates-and-times" xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:fio="urn:diskspd:fio"
    extension-element-prefixes="func" exclude-result-prefixes="date exsl math set str f r fio">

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

  <!-- Numbers -->

  <!-- A figure goes to the next unit while it has more than `digits`, and then keeps one less. -->
  <func:function name="fio:scaled">
    <xsl:param name="value"/>
    <xsl:param name="step"/>
    <xsl:param name="digits"/>
    <xsl:param name="power" select="0"/>
    <xsl:choose>
      <xsl:when test="$value &gt;= math:power(10, $digits) - 0.5 * ($power &gt; 0) and $power &lt; 6">
        <func:result select="fio:scaled($value div $step, $step, $digits, $power + 1)"/>
      </xsl:when>
      <xsl:when test="$power = 0"><func:result select="fio:whole($value)"/></xsl:when>
      <xsl:otherwise>
        <xsl:variable name="places" select="$digits - 1 - string-length(fio:whole($value))"/>
        <func:result select="concat(format-number($value,
            substring('0.000000000', 1, 1 + ($places + 1) * ($places &gt; 0))),
            substring(f:if($step = 1000, 'kMGTPE', 'KMGTPE'), $power, 1), f:if($step = 1024, 'i'))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- These three go by the notes of the current job. `other` asks for the second kind of unit. -->
  <func:function name="fio:digits">
    <func:result select="f:min(f:max(f:or(Note[@About = 'digits']/@Text, 4), 1), 10)"/>
  </func:function>

  <func:function name="fio:bytes">
    <xsl:param name="bytes"/>
    <xsl:param name="other" select="false()"/>
    <xsl:param name="unit" select="'B'"/>
    <func:result select="concat(fio:scaled(number($bytes),
        1024 - 24 * (boolean(Note[@About = 'decimal']) != $other), fio:digits()), $unit)"/>
  </func:function>

  <func:function name="fio:rate">
    <xsl:param name="bytes"/>
    <xsl:param name="other" select="false()"/>
    <xsl:variable name="bits" select="boolean(Note[@About = 'bits'])"/>
    <func:result select="fio:bytes($bytes * (1 + 7 * $bits), $other, f:if($bits, 'bit/s', 'B/s'))"/>
  </func:function>

  <func:function name="fio:fixed">
    <xsl:param name="value"/>
    <xsl:param name="pattern" select="'0.00'"/>
    <func:result select="format-number(fio:decimal($value), $pattern)"/>
  </func:function>

  <!-- The nanoseconds in the unit for times from `least` to `most`, and its name. -->
  <func:function name="fio:unit">
    <xsl:param name="least"/>
    <xsl:param name="most"/>
    <func:result select="math:power(1000, ($least &gt; 2000 and $most &gt;= 100000)
        + ($least &gt; 2000000 and $most &gt;= 100000000))"/>
  </func:function>

  <func:function name="fio:unit-name">
    <xsl:param name="unit"/>
    <func:result select="concat(substring('num', 1 + ($unit &gt; 1) + ($unit &gt; 1000), 1), 'sec')"/>
  </func:function>

  <!-- The report -->

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:value-of select="concat($r:gap, $nl, $r:gap)"/>
  </xsl:template>

  <xsl:template match="/Results">
    <xsl:value-of select="concat($fio:version, $nl, $nl)"/>
    <xsl:apply-templates select="$fio:groups/job"/>
    <xsl:for-each select="$fio:groups">
      <xsl:value-of select="concat($nl, 'Run status group ', @id, ' (all jobs):', $nl)"/>
      <xsl:variable name="mixed" select="job[last()]/@mixed"/>
      <xsl:apply-templates
          select="total[@op = 'mixed' and $mixed != '' or @op != 'mixed' and $mixed != 'only']"/>
    </xsl:for-each>
    <xsl:if test="$fio:disks">&#10;Disk stats (read/write):&#10;</xsl:if>
    <xsl:for-each select="$fio:disks">
      <xsl:value-of select="concat('  ', f:one-line(@name), ': ios=', @read_ios, '/', @write_ios,
          ', merge=', @read_merges, '/', @write_merges, ', ticks=', @read_ticks, '/', @write_ticks,
          ', in_queue=', @in_queue, ', util=', fio:fixed(@util), '%', $nl)"/>
    </xsl:for-each>
    <xsl:value-of select="concat($nl, r:trust-line($summaries), $nl)"/>
    <xsl:for-each select="$summaries/Failure"><xsl:value-of select="fio:remark('Failed: ', .)"/></xsl:for-each>
    <xsl:for-each select="$summaries/OutageNote"><xsl:value-of select="fio:remark('', .)"/></xsl:for-each>
    <xsl:if test="$summaries/@End = 'interrupted'">
      <xsl:value-of select="fio:remark('Interrupted: ', 'not every job ran to its end.')"/>
    </xsl:if>
    <xsl:for-each select="$fio:findings"><xsl:value-of select="fio:remark('', r:finding-line(.))"/></xsl:for-each>
    <xsl:for-each select="$experiments/Answer"><xsl:value-of select="fio:remark('', .)"/></xsl:for-each>
    <xsl:for-each select="$r:warnings"><xsl:value-of select="fio:remark('Warning: ', .)"/></xsl:for-each>
  </xsl:template>

  <!-- Scripts take any line with one of these for a line of figures. -->
  <xsl:variable name="decoys-tree">
    <word from="IOPS" to="I/O/s"/><word from="avg=" to="avg ="/>
    <word from="BW=" to="BW ="/><word from="bw=" to="bw ="/>
    <word from="read:" to="read,"/><word from="read :" to="read ,"/><word from="write:" to="write,"/>
    <word from="READ:" to="READ,"/><word from="WRITE:" to="WRITE,"/>
  </xsl:variable>
  <xsl:variable name="decoys" select="exsl:node-set($decoys-tree)/word"/>

  <func:function name="fio:remark">
    <xsl:param name="lead"/>
    <xsl:param name="text"/>
    <xsl:variable name="line" select="concat('  ', $lead,
        str:replace(f:one-line($text), $decoys/@from, $decoys/@to), $nl)"/>
    <func:result select="f:if(contains($line, ' lat'), str:replace($line, 'avg', 'av.'), $line)"/>
  </func:function>

  <xsl:template match="total">
    <xsl:variable name="total" select="."/>
    <xsl:for-each select="../job[last()]">
      <xsl:value-of select="concat(f:right(translate($total/@op, 'adeimrtwx', 'ADEIMRTWX'), 7),
          ': bw=', fio:rate($total/@rate), ' (', fio:rate($total/@rate, true()), '), ',
          fio:rate($total/@least), '-', fio:rate($total/@most), ' (', fio:rate($total/@least, true()),
          '-', fio:rate($total/@most, true()), '), io=', fio:bytes($total/@bytes), ' (',
          fio:bytes($total/@bytes, true()), '), run=', $total/@shortest, '-', $total/@longest, 'msec',
          $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="job">
    <xsl:variable name="job" select="."/>
    <xsl:variable name="timed" select="not(contains(@hide, ' clat '))"/>
    <xsl:variable name="shares" select="fio:shares(@Latencies[$timed])"/>
    <break/>
    <xsl:value-of select="concat(f:one-line(@name), ': (groupid=', ../@id, ', jobs=',
        fio:whole(f:or(Note[@About = 'jobs']/@Text, f:or(@Threads, 1))), '): err=', f:right(@error, 2),
        ': pid=0: ', $fio:time, $nl,
        f:if(string(@description), concat('  Description  : [', f:one-line(@description), ']', $nl)))"/>
    <xsl:for-each select="fio:ops()">
      <xsl:variable name="op" select="string()"/>
      <xsl:for-each select="$job">
        <xsl:apply-templates select="fio:work($op)"><xsl:with-param name="op" select="$op"/></xsl:apply-templates>
      </xsl:for-each>
    </xsl:for-each>
    <xsl:for-each select="str:tokenize('nsec usec msec')">
      <xsl:variable name="unit" select="string()"/>
      <xsl:variable name="from" select="10 * (position() - 1)"/>
      <xsl:for-each select="$shares[position() &gt; $from and (position() &lt;= $from + 10 or $from = 20)][. &gt; 0]">
        <xsl:variable name="at" select="count(preceding-sibling::*) + 1"/>
        <xsl:value-of select="concat(f:if(position() mod 5 = 1, concat('  lat (', $unit, ')   : '), ', '),
            $fio:classes[$at], '=', fio:fixed(f:max(., 0.01)), '%',
            f:if(position() mod 5 = 0 or position() = last(), $nl))"/>
      </xsl:for-each>
    </xsl:for-each>
    <xsl:for-each select="Work[@Op = 'flush']/Latency[$timed]">
      <xsl:value-of select="concat('  fsync/fdatasync/sync_file_range:', $nl, fio:moments(., 'sync'),
          fio:percentiles(., 'sync'))"/>
    </xsl:for-each>
    <xsl:value-of select="concat('  cpu          : usr=', fio:fixed(@UserPercent), '%, sys=',
        fio:fixed(@KernelPercent), '%, ctx=', fio:whole(@Switches), ', majf=', fio:whole(@MajorFaults),
        ', minf=', fio:whole(@MinorFaults), $nl,
        '  IO depths    : ', fio:spread($fio:depths, @Depths),
        '     submit    : ', fio:spread($fio:batches, concat('0 ', @Submitted)),
        '     complete  : ', fio:spread($fio:batches, concat('0 ', @Collected)),
        '     issued rwts: total=', fio:whole(Work[@Op = 'read']/@Ios), ',',
        fio:whole(Work[@Op = 'write']/@Ios), ',', fio:whole(Work[@Op = 'trim']/@Ios), ',',
        @flushes, ' short=', fio:whole(fio:short(Work[@Op = 'read'])), ',',
        fio:whole(fio:short(Work[@Op = 'write'])), ',0,0 dropped=0,0,0,0', $nl,
        '     latency   : target=', fio:whole(Note[@About = 'latency target']/@Text),
        ', window=', fio:whole(Note[@About = 'latency window']/@Text),
        ', percentile=', fio:fixed(f:or(Note[@About = 'latency percentile']/@Text, 100)),
        '%, depth=', fio:whole(@RequestCount), $nl)"/>
  </xsl:template>

  <func:function name="fio:spread">
    <xsl:param name="labels"/>
    <xsl:param name="list"/>
    <xsl:variable name="shares" select="str:tokenize($list)"/>
    <xsl:variable name="text">
      <xsl:for-each select="$labels">
        <xsl:variable name="at" select="position()"/>
        <xsl:value-of select="concat(', ', ., '=', fio:fixed($shares[$at], '0.0'), '%')"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="concat(substring($text, 3), $nl)"/>
  </func:function>

  <xsl:template match="Work">
    <xsl:param name="op"/>
    <xsl:variable name="work" select="."/>
    <xsl:variable name="clat" select="Latency[not(contains(../../@hide, ' clat '))]"/>
    <xsl:variable name="lat" select="Latency[not(contains(../../@hide, ' lat '))]"/>
    <xsl:for-each select="..">
      <xsl:value-of select="concat('  ', $op, ': IOPS=', fio:scaled(number($work/@Iops), 1000, fio:digits()),
          ', BW=', fio:rate($work/@BytesPerSecond), ' (', fio:rate($work/@BytesPerSecond, true()), ')(',
          fio:bytes($work/@Bytes), '/', fio:whole(@Milliseconds), 'msec)',
          f:if($op = 'write', '; 0 zone resets'), $nl)"/>
    </xsl:for-each>
    <xsl:for-each select="$clat"><xsl:value-of select="fio:moments(., 'clat')"/></xsl:for-each>
    <xsl:for-each select="$lat"><xsl:value-of select="fio:moments(., ' lat')"/></xsl:for-each>
    <xsl:value-of select="concat(fio:percentiles($clat, 'clat'), fio:percentiles($lat, 'lat'))"/>
    <xsl:for-each select="Samples">
      <xsl:variable name="in-mib" select="@Of = 'kibps' and @Mean &gt; 1048576"/>
      <xsl:variable name="unit" select="1 + 1023 * $in-mib"/>
      <xsl:value-of select="concat(f:if(@Of = 'iops', '   iops        ',
          concat('   bw (  ', f:if($in-mib, 'M', 'K'), 'iB/s)')),
          ': min=', f:right(fio:whole(@Min div $unit), 5), ', max=', f:right(fio:whole(@Max div $unit), 5),
          f:if(@Of = 'kibps', concat(', per=', fio:fixed(fio:share($work, $op)), '%')),
          ', avg=', f:right(fio:fixed(@Mean div $unit), 5),
          ', stdev=', f:right(fio:fixed(@Deviation div $unit), 5), ', samples=', fio:whole(@Count), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <func:function name="fio:moments">
    <xsl:param name="times"/>
    <xsl:param name="kind"/>
    <xsl:variable name="unit" select="fio:unit($times/@Min, $times/@Max)"/>
    <func:result select="concat('    ', $kind, ' (', fio:unit-name($unit), '): min=',
        fio:scaled($times/@Min div $unit, 1000, 6), ', max=', fio:scaled($times/@Max div $unit, 1000, 6),
        ', avg=', f:right(fio:fixed($times/@Mean div $unit), 5),
        ', stdev=', f:right(fio:fixed($times/@Deviation div $unit), 5), $nl)"/>
  </func:function>

  <!-- Rounded up, in rows of about 80 columns. -->
  <func:function name="fio:percentiles">
    <xsl:param name="times"/>
    <xsl:param name="kind"/>
    <xsl:variable name="text">
      <xsl:if test="$kind = 'sync' or fio:has-percentiles($times, $kind)">
        <xsl:variable name="values" select="str:tokenize($times/@Percentiles)"/>
        <xsl:variable name="ranks" select="str:tokenize($times/../../@Percentiles)"/>
        <xsl:variable name="unit" select="fio:unit($values[1], $values[last()])"/>
        <xsl:variable name="width"
            select="f:max(5, string-length(fio:whole(ceiling($values[last()] div $unit))))"/>
        <xsl:variable name="places" select="2 + boolean($ranks[not(contains(concat(., '$'), '0000$'))])
            + boolean($ranks[not(contains(concat(., '$'), '000$'))])
            + 2 * boolean($ranks[not(contains(concat(., '$'), '00$'))])"/>
        <xsl:variable name="in-row" select="floor(73 div ($places + 10 + $width))"/>
        <xsl:value-of select="concat('    ', $kind, ' percentiles (', fio:unit-name($unit), '):', $nl)"/>
        <xsl:for-each select="$ranks">
          <xsl:variable name="at" select="position()"/>
          <xsl:value-of select="concat(f:if(($at - 1) mod $in-row = 0, '     |'), ' ',
              f:right(fio:fixed(., substring('0.000000', 1, 2 + $places)), 3 + $places), 'th=[',
              f:right(fio:whole(ceiling($values[$at] div $unit)), $width), ']',
              f:if($at &lt; last(), ','), f:if($at mod $in-row = 0 or $at = last(), $nl))"/>
        </xsl:for-each>
      </xsl:if>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>
</xsl:stylesheet>
