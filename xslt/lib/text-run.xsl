<?xml version="1.0" encoding="UTF-8"?>
<!-- One run in DiskSpd's text layout. Our results hold every figure ready to print; for a Windows
     result the rates are worked out from its counts and its rounded time. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local" extension-element-prefixes="func"
    exclude-result-prefixes="exsl math set str f r x">

  <xsl:template match="TimeSpan" mode="run">
    <break/>
    <xsl:value-of select="concat($nl, 'Results for timespan ', position(), ':', $nl,
        str:padding(79, '*'), $nl)"/>
    <xsl:choose>
      <xsl:when test="TestTimeSeconds"><xsl:call-template name="measured-run"/></xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="concat(f:or(normalize-space(Error), 'Nothing was measured.'), $nl)"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template name="measured-run">
    <xsl:variable name="span" select="number(f:or(Summary/@Span, position()))"/>
    <xsl:value-of select="concat($nl, 'actual test time:', $tab, TestTimeSeconds, 's', $nl,
        'thread count:', $tab, $tab, ThreadCount, $nl)"/>
    <xsl:if test="RequestCount &gt; 0 and r:span($span)/ThreadCount &gt; 0">
      <xsl:value-of select="concat('request count:', $tab, $tab, RequestCount, $nl)"/>
    </xsl:if>
    <xsl:apply-templates select="Summary[Load/@Scenarios]" mode="scenarios"/>
    <xsl:apply-templates select="CpuUtilization[not(../Summary/@Provisional)]" mode="run"/>
    <xsl:if test="Thread/Target/Distribution"><xsl:call-template name="distributions"/></xsl:if>
    <xsl:call-template name="io-table">
      <xsl:with-param name="op" select="'Total'"/>
    </xsl:call-template>
    <xsl:call-template name="io-table">
      <xsl:with-param name="op" select="'Read'"/>
    </xsl:call-template>
    <xsl:call-template name="io-table">
      <xsl:with-param name="op" select="'Write'"/>
    </xsl:call-template>
    <xsl:apply-templates select="Summary/Chart" mode="run"/>
    <xsl:apply-templates select="Latency" mode="run"/>
    <xsl:apply-templates select="ETW | ETWSessionInfo" mode="run"/>
    <xsl:if test="Thread/WaitStatistics"><xsl:call-template name="wait-statistics"/></xsl:if>
  </xsl:template>

  <!-- What a run with scenarios is about comes before DiskSpd's tables, which hold only the reads
       and writes. It is indented, so that no line starts as one of theirs does. -->
  <xsl:template match="Summary" mode="scenarios">
    <xsl:variable name="tables">
      <xsl:call-template name="r:scenario-tables">
        <xsl:with-param name="chosen" select="."/>
        <xsl:with-param name="most" select="1 div 0"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:value-of select="concat($nl, 'Scenarios', $nl, x:line(1, r:scenario-headline(.)), $nl)"/>
    <xsl:apply-templates select="exsl:node-set($tables)/table" mode="plain">
      <xsl:with-param name="indent" select="$tab"/>
    </xsl:apply-templates>
  </xsl:template>

  <!-- CPU table -->

  <xsl:template match="CpuUtilization" mode="run">
    <xsl:variable name="topology" select="$system/ProcessorTopology"/>
    <xsl:variable name="sockets" select="CPU/Socket and $topology/Socket[2]"/>
    <xsl:variable name="nodes" select="CPU/Node and $topology/Node[2]"/>
    <xsl:variable name="groups" select="boolean($topology/Group[2])"/>
    <xsl:variable name="cores" select="CPU/Core and
        count($topology/Core) &lt; sum($topology/Group/@ActiveProcessors)"/>
    <xsl:variable name="classes" select="$topology/@Heterogeneous = 'true'"/>
    <xsl:variable name="fastest" select="math:max(CPU/EfficiencyClass)"/>
    <xsl:variable name="lead" select="concat(f:if($sockets, 'Socket | '), f:if($nodes, 'Node | '),
        f:if($groups, 'Group | '), f:if($cores, 'Core | '), f:if($classes, 'Class | '))"/>
    <xsl:variable name="rule" select="concat(str:padding(40 + string-length($lead), '-'), $nl)"/>
    <xsl:value-of select="concat($nl, $lead, 'CPU |  Usage |  User  | Kernel |  Idle', $nl,
        $rule)"/>
    <xsl:for-each select="CPU">
      <xsl:if test="$sockets"><xsl:value-of select="concat(f:right(Socket, 7), '| ')"/></xsl:if>
      <xsl:if test="$nodes"><xsl:value-of select="concat(f:right(Node, 5), '| ')"/></xsl:if>
      <xsl:if test="$groups"><xsl:value-of select="concat(f:right(Group, 6), '| ')"/></xsl:if>
      <xsl:if test="$cores"><xsl:value-of select="concat(f:right(Core, 5), '| ')"/></xsl:if>
      <xsl:if test="$classes">
        <xsl:value-of select="concat(f:right(EfficiencyClass, 5),
            f:if(EfficiencyClass = $fastest, 'P', ' '), '| ')"/>
      </xsl:if>
      <xsl:value-of select="concat(f:right(Id, 4), x:cpu-shares(.))"/>
    </xsl:for-each>
    <xsl:value-of select="concat($rule, 'avg.', str:padding(string-length($lead)),
        x:cpu-shares(Average))"/>
  </xsl:template>

  <func:function name="x:cpu-shares">
    <xsl:param name="cpu"/>
    <func:result select="concat('| ', f:right($cpu/UsagePercent, 6), '%| ',
        f:right($cpu/UserPercent, 6), '%| ', f:right($cpu/KernelPercent, 6), '%| ',
        f:right($cpu/IdlePercent, 6), '%', $nl)"/>
  </func:function>

  <!-- Effective distributions -->

  <xsl:template name="distributions">
    <xsl:variable name="rows">
      <xsl:for-each select="Thread/Target[Distribution]">
        <row path="{Path}" thread="{../Id}">
          <xsl:variable name="ranges" select="Distribution/Absolute/Range[@IO &gt; 0]"/>
          <!-- Padded, so that text order is the order of share, start and length. -->
          <xsl:attribute name="key">
            <xsl:for-each select="$ranges">
              <xsl:value-of select="concat(format-number(@IO, '000'),
                  format-number(sum(preceding-sibling::Range), str:padding(20, '0')),
                  format-number(., str:padding(20, '0')))"/>
            </xsl:for-each>
          </xsl:attribute>
          <xsl:for-each select="$ranges">
            <xsl:value-of select="concat(f:if(sum($ranges/@IO) = 100,
                    concat('   ', f:right(@IO, 3)),
                    concat('    ', f:fixed(100 * @IO div sum($ranges/@IO), 1))),
                '% of IO => ', x:extent(sum(preceding-sibling::Range), .), $nl)"/>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat($nl, 'Effective IO Distributions', $nl, str:padding(26, '-'),
        $nl)"/>
    <xsl:variable name="all" select="exsl:node-set($rows)/row"/>
    <xsl:for-each select="set:distinct($all/@key)">
      <xsl:sort select="."/>
      <xsl:variable name="same" select="$all[@key = current()]"/>
      <xsl:for-each select="set:distinct($same/@path)">
        <xsl:sort select="."/>
        <xsl:value-of select="concat('target: ', f:one-line(.), ' [thread:',
            x:thread-list(set:distinct($same[@path = current()]/@thread)), ']', $nl)"/>
      </xsl:for-each>
      <xsl:value-of select=".."/>
    </xsl:for-each>
  </xsl:template>

  <!-- " 0 1", " 0 - 3", " 0 - 2 5 6", from ascending numbers. -->
  <func:function name="x:thread-list">
    <xsl:param name="threads"/>
    <xsl:variable name="all" select="concat(' ', f:join($threads, ' '), ' ')"/>
    <xsl:variable name="list">
      <xsl:for-each select="$threads">
        <xsl:variable name="follows" select="contains($all, concat(' ', . - 1, ' '))"/>
        <xsl:if test="not($follows and contains($all, concat(' ', . + 1, ' ')))">
          <xsl:value-of select="concat(f:if($follows and contains($all, concat(' ', . - 2, ' ')),
                  ' - ', ' '), .)"/>
        </xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="string($list)"/>
  </func:function>

  <!-- I/O tables. `op` is Total, Read or Write. -->

  <xsl:template name="io-table">
    <xsl:param name="op"/>
    <xsl:variable name="rule" select="concat(str:padding(78 + 23 * boolean(Latency)
            + 13 * boolean(Iops), '-'), $nl)"/>
    <xsl:value-of select="concat($nl, $op, ' IO', $nl,
        'thread |       bytes     |     I/Os     |    MiB/s   |  I/O per s ',
        f:if(Latency, '|  AvgLat  '), f:if(Iops, '| IopsStdDev '), f:if(Latency, '| LatStdDev '),
        '|  file', $nl, $rule)"/>
    <xsl:variable name="run" select="."/>
    <xsl:variable name="seconds" select="number(TestTimeSeconds)"/>
    <xsl:variable name="timed" select="boolean(Latency)"/>
    <xsl:variable name="sampled" select="boolean(Iops)"/>
    <xsl:for-each select="Thread">
      <xsl:variable name="thread" select="string(Id)"/>
      <xsl:for-each select="Target">
        <xsl:call-template name="io-row">
          <xsl:with-param name="op" select="$op"/>
          <xsl:with-param name="thread" select="$thread"/>
          <xsl:with-param name="ready"
              select="key('row', concat(generate-id($run), ' ', $thread, ' ', position() - 1))"/>
          <xsl:with-param name="seconds" select="$seconds"/>
          <xsl:with-param name="timed" select="$timed"/>
          <xsl:with-param name="sampled" select="$sampled"/>
        </xsl:call-template>
      </xsl:for-each>
    </xsl:for-each>
    <xsl:value-of select="$rule"/>
    <xsl:call-template name="io-total"><xsl:with-param name="op" select="$op"/></xsl:call-template>
  </xsl:template>

  <xsl:key name="row" match="Summary/Worker/Row"
      use="concat(generate-id(../../..), ' ', ../@Id, ' ', count(preceding-sibling::Row))"/>

  <xsl:template name="io-row">
    <xsl:param name="op"/>
    <xsl:param name="thread"/>
    <xsl:param name="ready"/>
    <xsl:param name="seconds"/>
    <xsl:param name="timed"/>
    <xsl:param name="sampled"/>
    <xsl:variable name="side" select="substring($op, 1 div ($op != 'Total'))"/>
    <xsl:variable name="bytes" select="x:bytes(., $op)"/>
    <xsl:variable name="ios" select="x:ios(., $op)"/>
    <xsl:value-of select="concat(f:right($thread, 6), ' | ', f:right($bytes, 15), ' | ',
        f:right($ios, 12))"/>
    <xsl:choose>
      <xsl:when test="$ready">
        <xsl:value-of select="x:rate-cells(x:pick($ready/@MiBps, $op), x:pick($ready/@Iops, $op))"/>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="x:rates($bytes, $ios, $seconds)"/></xsl:otherwise>
    </xsl:choose>
    <xsl:variable name="mean" select="*[name() = concat('Average', $side, 'LatencyMilliseconds')]"/>
    <xsl:variable name="pooled" select="not($mean) and $ios &gt; 0 and not($side) and $timed
        and r:rows-have(.)"/>
    <xsl:if test="$timed">
      <xsl:text> | </xsl:text>
      <xsl:choose>
        <xsl:when test="$pooled">
          <xsl:value-of select="f:right(f:fixed(r:mean-latency(.), 3), 8)"/>
        </xsl:when>
        <xsl:otherwise><xsl:value-of select="f:right(x:latency($mean, $ios), 8)"/></xsl:otherwise>
      </xsl:choose>
    </xsl:if>
    <xsl:if test="$sampled">
      <xsl:value-of select="x:deviation-cell(x:pick($ready/@IopsStdDev, $op), Iops, $side)"/>
    </xsl:if>
    <xsl:if test="$timed">
      <xsl:text> |  </xsl:text>
      <xsl:choose>
        <xsl:when test="$pooled and r:rows-have(., 'Total', 'deviation')">
          <xsl:value-of select="f:right(f:fixed(x:pooled-deviation(.), 3), 8)"/>
        </xsl:when>
        <xsl:otherwise>
          <xsl:value-of select="f:right(f:or(*[name() = concat($side, 'LatencyStdev')], 'N/A'),
              8)"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:if>
    <xsl:value-of select="concat(' | ', f:one-line(Path), ' (', $ready/@Size)"/>
    <xsl:if test="not($ready)"><xsl:value-of select="f:size(FileSize)"/></xsl:if>
    <xsl:value-of select="concat(')', $nl)"/>
  </xsl:template>

  <xsl:template name="io-total">
    <xsl:param name="op"/>
    <xsl:variable name="side" select="f:if($op != 'Total', $op)"/>
    <xsl:variable name="ready" select="Summary/Sum[@Op = translate($op, 'TRW', 'trw')]"/>
    <xsl:value-of select="concat('total:   ',
        x:sum-cells($ready, Thread/Target, $op, TestTimeSeconds))"/>
    <xsl:if test="Latency">
      <xsl:value-of select="concat(' | ', f:right(x:latency(
          Latency/*[name() = concat('Average', $op, 'Milliseconds')],
          sum(x:ios(Thread/Target, $op))), 8))"/>
    </xsl:if>
    <xsl:if test="Iops">
      <xsl:value-of select="x:deviation-cell($ready/@IopsStdDev, Iops, $side)"/>
    </xsl:if>
    <xsl:if test="Latency">
      <xsl:value-of select="concat(' |  ', f:right(f:or(
              Latency/*[name() = concat($side, 'LatencyStdev')], 'N/A'), 8))"/>
    </xsl:if>
    <xsl:value-of select="$nl"/>
  </xsl:template>

  <!-- DiskSpd prints the latency of no I/O as zero. One that is missing is not zero. -->
  <func:function name="x:latency">
    <xsl:param name="ms"/>
    <xsl:param name="ios"/>
    <func:result select="f:or($ms, f:if($ios &gt; 0, 'N/A', '0.000'))"/>
  </func:function>

  <func:function name="x:bytes">
    <xsl:param name="rows"/>
    <xsl:param name="op"/>
    <func:result select="$rows/BytesCount[$op = 'Total'] | $rows/ReadBytes[$op = 'Read']
        | $rows/WriteBytes[$op = 'Write']"/>
  </func:function>

  <func:function name="x:ios">
    <xsl:param name="rows"/>
    <xsl:param name="op"/>
    <func:result select="$rows/IOCount[$op = 'Total'] | $rows/ReadCount[$op = 'Read']
        | $rows/WriteCount[$op = 'Write']"/>
  </func:function>

  <!-- One of the three values in a list "total read write". -->
  <func:function name="x:pick">
    <xsl:param name="list"/>
    <xsl:param name="op"/>
    <xsl:variable name="rest" select="substring-after($list, ' ')"/>
    <xsl:choose>
      <xsl:when test="$op = 'Total'"><func:result select="substring-before($list, ' ')"/></xsl:when>
      <xsl:when test="$op = 'Read'"><func:result select="substring-before($rest, ' ')"/></xsl:when>
      <xsl:otherwise><func:result select="substring-after($rest, ' ')"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="x:rate-cells">
    <xsl:param name="mibps"/>
    <xsl:param name="iops"/>
    <func:result select="concat(' | ', f:right($mibps, 10), ' | ', f:right($iops, 10))"/>
  </func:function>

  <func:function name="x:rates">
    <xsl:param name="bytes"/>
    <xsl:param name="ios"/>
    <xsl:param name="seconds"/>
    <func:result select="x:rate-cells(f:fixed(f:ratio($bytes div 1048576, $seconds), 2),
        f:fixed(f:ratio($ios, $seconds), 2))"/>
  </func:function>

  <!-- Bytes, I/Os and rates from a Sum element, or failing that from the rows. -->
  <func:function name="x:sum-cells">
    <xsl:param name="ready"/>
    <xsl:param name="rows"/>
    <xsl:param name="op"/>
    <xsl:param name="seconds"/>
    <xsl:choose>
      <xsl:when test="$ready">
        <func:result select="concat(f:right($ready/@Bytes, 15), ' | ', f:right($ready/@Ios, 12),
            x:rate-cells($ready/@MiBps, $ready/@Iops))"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="bytes" select="sum(x:bytes($rows, $op))"/>
        <xsl:variable name="ios" select="sum(x:ios($rows, $op))"/>
        <func:result select="concat(f:right(f:integer($bytes), 15), ' | ',
            f:right(f:integer($ios), 12),
            x:rates($bytes, $ios, $seconds))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="x:deviation-cell">
    <xsl:param name="ready"/>
    <xsl:param name="iops"/>
    <xsl:param name="side"/>
    <xsl:choose>
      <xsl:when test="string($ready)">
        <func:result select="concat(' | ', f:right($ready, 10))"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="concat(' | ', f:right(f:fixed(
                sum($iops/*[name() = concat($side, 'IopsStdDev')]), 2), 10))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- DiskSpd 2.2 leaves out a row's combined deviation; this pools that of reads and writes. -->
  <func:function name="x:pooled-deviation">
    <xsl:param name="row"/>
    <xsl:variable name="mean" select="r:mean-latency($row)"/>
    <xsl:variable name="read" select="math:power(sum($row/ReadLatencyStdev), 2)
        + math:power(sum($row/AverageReadLatencyMilliseconds) - $mean, 2)"/>
    <xsl:variable name="write" select="math:power(sum($row/WriteLatencyStdev), 2)
        + math:power(sum($row/AverageWriteLatencyMilliseconds) - $mean, 2)"/>
    <func:result select="math:sqrt(($read * $row/ReadCount + $write * $row/WriteCount)
        div $row/IOCount)"/>
  </func:function>

  <!-- Latency charts -->

  <xsl:variable name="chart-rows-tree">
    <row percent="0" samples="1">min</row>
    <row percent="25" samples="2">25th</row>
    <row percent="50" samples="2">50th</row>
    <row percent="75" samples="4">75th</row>
    <row percent="90" samples="10">90th</row>
    <row percent="95" samples="20">95th</row>
    <row percent="99" samples="100">99th</row>
    <row percent="99.9" samples="1000">3-nines</row>
    <row percent="99.99" samples="10000">4-nines</row>
    <row percent="99.999" samples="100000">5-nines</row>
    <row percent="99.9999" samples="1000000">6-nines</row>
    <row percent="99.99999" samples="10000000">7-nines</row>
    <row percent="99.999999" samples="100000000">8-nines</row>
    <row percent="99.9999999" samples="1000000000">9-nines</row>
    <row percent="100" samples="1">max</row>
  </xsl:variable>
  <xsl:variable name="chart-rows" select="exsl:node-set($chart-rows-tree)/row"/>
  <xsl:variable name="chart-head" select="concat($nl,
      '  %-ile |  Read (ms) | Write (ms) | Total (ms)', $nl, str:padding(46, '-'), $nl)"/>

  <func:function name="x:chart-row">
    <xsl:param name="read"/>
    <xsl:param name="write"/>
    <xsl:param name="total"/>
    <xsl:param name="ios" select="0"/>
    <func:result select="concat(f:right(., 7), ' | ', f:right(f:or($read, 'N/A'), 10), ' | ',
        f:right(f:or($write, 'N/A'), 10), ' | ', f:right(x:latency($total, $ios), 10), $nl)"/>
  </func:function>

  <xsl:template match="Chart" mode="run">
    <xsl:variable name="read" select="str:tokenize(@Read)"/>
    <xsl:variable name="write" select="str:tokenize(@Write)"/>
    <xsl:variable name="total" select="str:tokenize(@Total)"/>
    <xsl:value-of select="concat($nl, 'Latency distribution: ', f:one-line(@Path), $chart-head)"/>
    <xsl:for-each select="$chart-rows">
      <xsl:variable name="at" select="position()"/>
      <xsl:value-of select="x:chart-row($read[$at], $write[$at], $total[$at])"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Latency" mode="run">
    <xsl:variable name="buckets" select="Bucket"/>
    <xsl:variable name="ios" select="sum(../Thread/Target/IOCount)"/>
    <xsl:value-of select="concat($nl, 'Total latency distribution:', $chart-head)"/>
    <xsl:for-each select="$chart-rows">
      <xsl:variable name="bucket" select="$buckets[Percentile = current()/@percent]"/>
      <xsl:value-of select="x:chart-row($bucket/ReadMilliseconds, $bucket/WriteMilliseconds,
          $bucket/TotalMilliseconds, $ios)"/>
    </xsl:for-each>
  </xsl:template>

  <!-- Event counts and waits -->

  <xsl:template match="ETW" mode="run">
    <xsl:value-of select="concat($nl, 'ETW:', $nl, '----', $nl)"/>
    <xsl:for-each select="*">
      <xsl:value-of select="x:line(1,
          concat(name(), f:if(not(*) and normalize-space(), concat(': ', .))))"/>
      <xsl:for-each select="*">
        <xsl:value-of select="x:subline(1, concat(name(), ': ', .))"/>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="ETWSessionInfo" mode="run">
    <xsl:value-of select="concat($nl, 'Trace buffers', $nl, str:padding(35, '-'), $nl)"/>
    <xsl:for-each select="*">
      <xsl:value-of select="concat(f:left(name(), 20), ' | ', f:right(., 12), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="wait-statistics">
    <xsl:value-of select="concat($nl, 'Wait Statistics', $nl, 'thread | completion wait | ',
        'throttle wait  -  sleep | lookaside | 0 - 7+ complete per lookaside', $nl,
        str:padding(95, '-'), $nl)"/>
    <xsl:for-each select="Thread/WaitStatistics">
      <xsl:value-of select="concat(f:right(../Id, 6), ' | ', f:right(CompletionWait, 15), ' | ',
          f:right(ThrottleWait, 13), '  - ', f:right(ThrottleSleep, 6), ' | ',
          f:right(Lookaside, 9), ' | ', normalize-space(LookasideCompletion), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <!-- Sums over several runs -->

  <xsl:template name="totals">
    <xsl:variable name="sums" select="/Results/Totals/Sum"/>
    <xsl:variable name="rows" select="$runs[not($sums)]/Thread/Target"/>
    <xsl:variable name="seconds" select="sum($runs/TestTimeSeconds)"/>
    <xsl:variable name="rule" select="concat($nl, str:padding(79, '-'), $nl)"/>
    <xsl:value-of select="concat($nl, $nl, 'Totals:', $nl, str:padding(79, '*'), $nl, $nl,
        'type   |       bytes     |     I/Os     |    MiB/s   |  I/O per s', $rule,
        'write  | ', x:sum-cells($sums[@Op = 'write'], $rows, 'Write', $seconds), $nl,
        'read   | ', x:sum-cells($sums[@Op = 'read'], $rows, 'Read', $seconds), $rule,
        'total  | ', x:sum-cells($sums[@Op = 'total'], $rows, 'Total', $seconds), $nl, $nl,
        'total test time:', $tab, f:or(/Results/Totals/@Seconds, f:fixed($seconds, 2)), 's', $nl)"/>
  </xsl:template>
</xsl:stylesheet>
