<?xml version="1.0" encoding="UTF-8"?>
<!-- Gives every run a Summary, so that reports need not tell results apart: for a Windows result
     one is worked out from the figures it has. Also puts a run into words. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" extension-element-prefixes="func"
    exclude-result-prefixes="exsl math set f r">

  <xsl:import href="run-headline.xsl"/>

  <xsl:variable name="derived">
    <xsl:apply-templates select="$runs[not(Summary)]" mode="derive"/>
  </xsl:variable>
  <xsl:variable name="summaries"
      select="$runs/Summary | exsl:node-set($derived)/Summary"/>
  <!-- The runs that belong to no experiment. -->
  <xsl:variable name="plain-runs" select="$summaries[not(r:find('r:experiment', @Span))]"/>

  <!-- The TimeSpan that a Summary sums up. -->
  <func:function name="r:run">
    <xsl:param name="summary"/>
    <func:result select="$summary/parent::TimeSpan | r:find('r:by-id', $summary/@Run)"/>
  </func:function>

  <xsl:template match="TimeSpan" mode="derive">
    <xsl:variable name="run" select="."/>
    <xsl:variable name="paths" select="set:distinct(Thread/Target/Path)"/>
    <xsl:variable name="span" select="f:or(@Span, position())"/>
    <xsl:variable name="asked" select="r:span($span)/Targets/Target"/>
    <Summary Span="{$span}" Point="1" Round="1" Run="{generate-id()}"
        End="{f:if(TestTimeSeconds, 'complete', 'failed')}"
        Seconds="{f:or(TestTimeSeconds, 0)}" Trust="not-checked">
      <xsl:copy-of select="@Name"/>
      <xsl:for-each select="Error"><Failure><xsl:value-of select="."/></Failure></xsl:for-each>
      <xsl:if test="TestTimeSeconds">
        <xsl:call-template name="derive-metrics">
          <xsl:with-param name="rows" select="Thread/Target"/>
          <xsl:with-param name="latency" select="Latency"/>
        </xsl:call-template>
      </xsl:if>
      <xsl:for-each select="CpuUtilization/Average/UsagePercent">
        <Metric Name="cpu" Value="{.}"/>
      </xsl:for-each>
      <xsl:for-each select="$paths">
        <!-- Targets are numbered as the profile lists them. Rows tell only their path, so those of
             a path that is listed twice count for the first. -->
        <xsl:variable name="listed" select="$asked[Path = current()][1]"/>
        <xsl:variable name="name" select="concat('target',
            f:if($listed, count($listed/preceding-sibling::Target) + 1, count($asked) + position()))"/>
        <xsl:call-template name="derive-metrics">
          <xsl:with-param name="target" select="concat($name, '.')"/>
          <xsl:with-param name="rows" select="$run/Thread/Target[Path = current()]"/>
          <xsl:with-param name="latency" select="$run/Latency[not($paths[2])]"/>
        </xsl:call-template>
        <Load Name="{$name}" Path="{.}" Bytes="{../FileSize}"/>
      </xsl:for-each>
    </Summary>
  </xsl:template>

  <xsl:variable name="sides-tree">
    <side prefix="" op="total" word="Total" ios="IOCount" bytes="BytesCount"/>
    <side prefix="read." op="read" word="Read" ios="ReadCount" bytes="ReadBytes"/>
    <side prefix="write." op="write" word="Write" ios="WriteCount" bytes="WriteBytes"/>
  </xsl:variable>
  <xsl:variable name="sides" select="exsl:node-set($sides-tree)/side"/>

  <!-- `latency` is the run's element, if it covers exactly these rows. -->
  <xsl:template name="derive-metrics">
    <xsl:param name="target" select="''"/>
    <xsl:param name="rows"/>
    <xsl:param name="latency"/>
    <xsl:variable name="seconds" select="$rows[1]/../../TestTimeSeconds"/>
    <xsl:for-each select="$sides">
      <xsl:variable name="name" select="concat($target, @prefix)"/>
      <xsl:variable name="word" select="string(@word)"/>
      <xsl:variable name="ios" select="sum($rows/*[name() = current()/@ios])"/>
      <xsl:variable name="bytes" select="sum($rows/*[name() = current()/@bytes])"/>
      <Metric Name="{$name}ios" Value="{f:integer($ios)}"/>
      <Metric Name="{$name}bytes" Value="{f:integer($bytes)}"/>
      <Metric Name="{$name}iops" Value="{r:rate($ios, $seconds)}"/>
      <Metric Name="{$name}mibps" Value="{r:rate($bytes div 1048576, $seconds)}"/>
      <xsl:variable name="mean"
          select="$latency/*[name() = concat('Average', $word, 'Milliseconds')][. &gt;= 0]"/>
      <xsl:if test="$ios &gt; 0 and ($mean or r:rows-have($rows, $word))">
        <Metric Name="{$name}mean" Value="{f:or($mean, f:fixed(r:mean-latency($rows, $word), 3))}"/>
      </xsl:if>
      <xsl:for-each select="r:supported($latency/Bucket[Percentile = 0 or Percentile = 50
              or Percentile = 90
              or Percentile = 95 or Percentile &gt;= 99], $ios)
          /*[name() = concat($word, 'Milliseconds')][. &gt;= 0 and $ios &gt; 0]">
        <Metric Name="{$name}{f:if(../Percentile = 0, 'min',
            f:if(../Percentile = 100, 'max', concat('p', ../Percentile)))}" Value="{.}"/>
      </xsl:for-each>
    </xsl:for-each>
  </xsl:template>

  <!-- Two decimals would leave a slow rate fewer digits than the reports show. -->
  <func:function name="r:rate">
    <xsl:param name="amount"/>
    <xsl:param name="seconds"/>
    <xsl:variable name="rate" select="f:ratio($amount, $seconds)"/>
    <func:result select="f:if($rate &gt; 0 and $rate &lt; 10, format-number($rate, '0.00#######'),
        f:fixed($rate, 2))"/>
  </func:function>

  <!-- The buckets with enough samples behind them. The margin allows for binary fractions. -->
  <func:function name="r:supported">
    <xsl:param name="buckets"/>
    <xsl:param name="samples"/>
    <func:result select="$buckets[Percentile = 100 or (100 - Percentile) * $samples &gt; 99.999]"/>
  </func:function>

  <!-- For stylesheets of your own. The built-in reports name no operation. -->
  <func:function name="r:only-trims">
    <xsl:param name="summary"/>
    <func:result select="r:value($summary, 'ios') = 0 and r:value($summary, 'trim.ios') &gt; 0"/>
  </func:function>

  <!-- What follows the rate of an operation in a sentence. -->
  <func:function name="r:rate-words">
    <xsl:param name="operation"/>
    <func:result select="f:if($operation, concat($operation/@plural, ' a second'), 'IOPS')"/>
  </func:function>

  <!-- A run's result in a sentence or a few. -->
  <func:function name="r:run-answer">
    <xsl:param name="summary"/>
    <xsl:variable name="figures">
      <xsl:for-each select="$summary[Load/@Scenarios]">
        <xsl:value-of select="r:scenario-headline(.)"/>
      </xsl:for-each>
      <xsl:if test="not($summary/Load/@Scenarios)">
        <xsl:value-of select="r:block-headline($summary)"/>
      </xsl:if>
    </xsl:variable>
    <func:result select="f:if($summary/@End = 'complete', $figures, concat(r:ending($summary),
            f:if($summary/@Seconds &gt; 0, concat(' Until then: ', $figures))))"/>
  </func:function>

  <func:function name="r:block-headline">
    <xsl:param name="summary"/>
    <xsl:variable name="lead" select="r:lead-operation($summary)"/>
    <xsl:variable name="awaited" select="r:awaited-operation($summary)"/>
    <xsl:variable name="timed" select="$awaited | $lead[not($awaited)]"/>
    <xsl:variable name="mean" select="r:value($summary, r:metric-of($timed, 'mean'))"/>
    <xsl:variable name="p99" select="r:value($summary, r:metric-of($timed, 'p99'))"/>
    <func:result select="concat(
        r:shown($summary, r:rate-of($lead)), ' ', r:rate-words($lead),
        f:if(not($lead/@no-bytes), concat(' and ', r:shown($summary, r:metric-of($lead, 'mibps')))),
        f:if($mean, concat(', mean ', $awaited, f:if($awaited, ' '), 'latency ', f:time($mean))),
        f:if($p99, concat(', p99 ', f:time($p99))),
        f:if($mean and not($awaited) and r:basis($summary/Load) = 'mixed',
            ' (response and service times together)'), '.')"/>
  </func:function>

  <!-- The same for any number of runs outside experiments. -->
  <func:function name="r:plain-answer">
    <xsl:param name="plain"/>
    <xsl:variable name="unfinished" select="$plain[@End != 'complete']"/>
    <xsl:variable name="ending" select="f:if($unfinished, concat(' In time span ', $unfinished/@Span,
        ', t', substring(r:ending($unfinished[1]), 2)))"/>
    <xsl:choose>
      <xsl:when test="not($plain)"><func:result select="'The result holds no runs.'"/></xsl:when>
      <xsl:when test="not($plain[2])"><func:result select="r:run-answer($plain)"/></xsl:when>
      <xsl:otherwise><func:result select="concat(r:plain-range($plain), $ending)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="r:plain-range">
    <xsl:param name="plain"/>
    <xsl:variable name="lead" select="r:shared-lead($plain)"/>
    <xsl:variable name="rates" select="r:value($plain, r:rate-of($lead))"/>
    <xsl:choose>
      <xsl:when test="$plain/Load/@Scenarios"><func:result select="r:scenario-range($plain)"/></xsl:when>
      <xsl:otherwise>
        <func:result select="concat(f:plural(count($plain), 'time span'),
            f:if($rates, concat(', from ', f:figure(math:min($rates)), ' to ',
                f:figure(math:max($rates)), ' ', r:rate-words($lead))), '.')"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The keys whose values differ between the points of a time span, each before a colon. Those
       that a varied variant sets are among them, with the traits below that they can change. -->
  <func:function name="r:varied-keys">
    <xsl:param name="span"/>
    <xsl:variable name="listed" select="concat(f:join($span/Experiment/Vary/@Key, ':'), ':')"/>
    <xsl:variable name="set" select="concat(f:join($span[contains($listed, 'Variant:')]
        /../../Variants/Variant/Set/@Key, ':'), ':')"/>
    <func:result select="concat($listed, $set, f:if(contains($set, 'Random:'), 'RandomRatio:'),
        f:if(contains($set, 'BlockSizes'), 'BlockSize:'),
        f:if(contains($set, 'TrimRatio:'), 'WriteRatio:'),
        f:if(contains($set, 'ThreadCount:'), 'ThreadsPerFile:RequestCount:'),
        f:if(contains($set, 'LocalCache:') or contains($set, 'MappedIo:'), 'DisableOSCache:'))"/>
  </func:function>

  <!-- What a Target of the profile asks for: "4 KiB random reads, 2 threads, ...", less what is
       varied. -->
  <func:function name="r:workload">
    <xsl:param name="target"/>
    <xsl:variable name="span" select="$target/../.."/>
    <xsl:variable name="varied" select="r:varied-keys($span)"/>
    <xsl:variable name="pooled" select="$span/ThreadCount &gt; 0 and $span/RequestCount &gt; 0"/>
    <xsl:variable name="traits">
      <xsl:apply-templates select="$target" mode="r:pattern-traits"/>
      <trait key="{f:if($span/ThreadCount &gt; 0, 'ThreadCount', 'ThreadsPerFile')}">
        <xsl:value-of select="f:plural(f:or($span/ThreadCount[. &gt; 0], $target/ThreadsPerFile),
            'thread')"/>
      </trait>
      <xsl:if test="not($target/Scenarios)">
        <trait key="RequestCount">
          <xsl:value-of select="concat(f:if($f:for-people, 'queue '), 'depth ',
              f:if($target/Replay, 'up to '),
              f:if($pooled, $span/RequestCount, $target/RequestCount),
              f:if($target/SharedQueue, ' (shared)'))"/>
        </trait>
      </xsl:if>
      <xsl:for-each select="$target/Rate[. &gt; 0]">
        <trait key="Rate">
          <xsl:value-of select="concat(f:figure(. div f:or(@Per, 1)),
              f:if(../Scenarios, ' scenarios a second', ' IOPS'), ' offered')"/>
        </trait>
      </xsl:for-each>
      <xsl:for-each select="$span/Load[. != 100]">
        <trait key="Load"><xsl:value-of select="f:if(. = 0, 'idle',
            concat(f:if($target/Rate &gt; 0, 'scaled to ', 'at '), ., '% load'))"/></trait>
      </xsl:for-each>
      <xsl:if test="r:most($target)">
        <trait key="most"><xsl:value-of select="concat('full load measured as ', r:most($target))"/></trait>
      </xsl:if>
      <xsl:for-each select="$target/Users[. &gt; 0]">
        <trait key="Users"><xsl:value-of select="f:plural(., 'user')"/></trait>
      </xsl:for-each>
      <xsl:if test="$target/Throughput &gt; 0"><trait key="Throughput">throttled</trait></xsl:if>
      <xsl:if test="$target/Throttle"><trait key="Throttle">throttled</trait></xsl:if>
      <xsl:if test="$target/Pause"><trait key="Pause">with pauses</trait></xsl:if>
      <trait key="DisableOSCache">
        <xsl:value-of select="f:if(($target/DisableOSCache | $target/DisableLocalCache) = 'true',
            'uncached',
            f:if($target/MemoryMappedIo = 'true', 'mapped', 'cached'))"/>
      </trait>
      <xsl:if test="$target/WriteThrough = 'true'
          and ($target/WriteRatio &gt; 0 or $target/Scenarios or $target/Replay)">
        <trait key="WriteThrough">write-through</trait>
      </xsl:if>
    </xsl:variable>
    <xsl:variable name="text">
      <xsl:for-each select="exsl:node-set($traits)/trait[not(contains($varied,
              concat(@key, ':')))]">
        <xsl:value-of select="concat(f:if(position() &gt; 1, f:if(@joined, ' ', ', ')), .)"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- For a report that does not describe each target: the full loads that were measured, as in
       "2,000 IOPS on data, 300 IOPS on log". Empty if there is a single target, or none was. -->
  <func:function name="r:full-loads">
    <xsl:variable name="items">
      <xsl:if test="($spans[2] or $spans/Targets/Target[2]) and $summaries/Load/@MostOps">
        <xsl:for-each select="$spans/Targets/Target[r:most(.)]">
          <item>
            <xsl:value-of select="concat(r:most(.), ' on ', @Name,
                f:if($spans[2] and ../../@Name, concat(' in ', ../../@Name)))"/>
          </item>
        </xsl:for-each>
      </xsl:if>
    </xsl:variable>
    <func:result select="f:some(exsl:node-set($items)/item, 8)"/>
  </func:function>

  <xsl:template match="Target" mode="r:pattern-traits">
    <xsl:variable name="writes" select="sum(WriteRatio)"/>
    <trait key="BlockSize">
      <xsl:value-of select="f:if(BlockSizes, 'mixed sizes',
          f:size(BlockSize, 0, ' '))"/>
    </trait>
    <trait key="RandomRatio" joined="">
      <xsl:value-of select="f:if(RandomRatio, concat(RandomRatio, '% random'),
          f:if((ReadRandomRatio | WriteRandomRatio)[. &lt; 100], 'partly random',
          f:if(Random, 'random', 'sequential')))"/>
    </trait>
    <trait key="WriteRatio">
      <xsl:if test="$writes mod 100 = 0"><xsl:attribute name="joined"/></xsl:if>
      <xsl:value-of select="f:if(TrimRatio = 100, 'trims', f:if($writes = 0, 'reads',
          f:if($writes = 100, 'writes', concat($writes, '% writes'))))"/>
    </trait>
    <xsl:for-each select="TrimRatio[. mod 100 &gt; 0]">
      <trait key="TrimRatio"><xsl:value-of select="concat(., '% trims')"/></trait>
    </xsl:for-each>
    <xsl:for-each select="FlushEvery[. &gt; 0]">
      <trait key="FlushEvery">
        <xsl:value-of select="concat('a flush after ', f:plural(., 'write'))"/>
      </trait>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Target[Replay]" mode="r:pattern-traits">
    <trait key="Replay">
      <xsl:value-of select="concat('replay of ', Replay,
          f:if(ReplayDisk, concat(' (', ReplayDisk, ')')))"/>
    </trait>
    <xsl:for-each select="Replay[@Requests]">
      <trait key="Replay">
        <xsl:value-of select="concat(f:plural(@Requests, 'request'),
            f:if(@Seconds &gt; 0, concat(' in ', f:figure(@Seconds), ' s'), ' without times'))"/>
      </trait>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Target[Scenarios]" mode="r:pattern-traits">
    <xsl:variable name="names" select="Scenarios/Scenario[not(@Weight = 0)]/@Name"/>
    <xsl:variable name="sets" select="FileSets/FileSet"/>
    <trait key="Weight">
      <xsl:value-of select="concat('scenario', f:if($names[2], 's'), ' ', f:some($names, 4))"/>
    </trait>
    <trait key="Count">
      <xsl:value-of select="concat(
          f:if($sets/@From, 'files', concat('up to ', f:plural(sum($sets/@Count), 'file'))),
          ' in ', f:plural(count($sets), 'set'))"/>
    </trait>
  </xsl:template>
</xsl:stylesheet>
