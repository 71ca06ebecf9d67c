<?xml version="1.0" encoding="UTF-8"?>
<!-- The first part of the text report: what was asked for, in DiskSpd's words. A result made on
     Linux names the Linux mechanism where DiskSpd names a Windows one. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:f="urn:diskspd:format"
    xmlns:x="urn:diskspd:local" extension-element-prefixes="func"
    exclude-result-prefixes="f x">

  <!-- A line, if `when` holds: indented by one tab, and by two. -->
  <func:function name="x:line">
    <xsl:param name="when"/>
    <xsl:param name="text"/>
    <func:result select="f:if($when, concat($tab, f:one-line($text), $nl))"/>
  </func:function>

  <func:function name="x:subline">
    <xsl:param name="when"/>
    <xsl:param name="text"/>
    <func:result select="x:line($when, concat($tab, $text))"/>
  </func:function>

  <!-- A profile that compares variants leaves out the defaults that depend on what they set. -->
  <xsl:variable name="x:by-variant" select="'as in each variant'"/>

  <xsl:template match="Profile" mode="parameters">
    <xsl:value-of select="concat($nl, 'Command Line: ',
        f:one-line(f:or($system/CommandLine, '(not recorded)')), $nl, $nl)"/>
    <xsl:if test="ExperimentFlags != 0">
      <xsl:value-of select="concat('Experiment Flags: 0x', x:hex(ExperimentFlags),
          ' (', ExperimentFlags, ')', $nl, $nl)"/>
    </xsl:if>
    <xsl:value-of select="concat('Input parameters:', $nl, $nl,
        x:line(Verbose = 'true', 'using verbose mode'))"/>
    <xsl:apply-templates select="TimeSpans/TimeSpan" mode="parameters"/>
  </xsl:template>

  <func:function name="x:hex">
    <xsl:param name="value"/>
    <xsl:variable name="digit" select="substring('0123456789abcdef', $value mod 16 + 1, 1)"/>
    <xsl:choose>
      <xsl:when test="$value &gt; 15 and f:is-number($value)">
        <func:result select="concat(x:hex(floor($value div 16)), $digit)"/>
      </xsl:when>
      <xsl:otherwise><func:result select="$digit"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="x:cap">
    <xsl:param name="limit"/>
    <xsl:param name="noun"/>
    <func:result select="f:if($limit, concat(', ', $limit, $noun))"/>
  </func:function>

  <xsl:template match="TimeSpan" mode="parameters">
    <xsl:variable name="pool" select="ThreadCount &gt; 0"/>
    <break/>
    <xsl:value-of select="concat(
        x:line(1, concat('timespan: ', f:right(position(), 3))),
        x:line(1, '-------------'),
        x:line(1, concat('duration: ',
            f:if(Duration, concat(Duration, 's'),
                f:if(Targets/Target[RunTime or Replay], 'until the targets have ended',
                    f:if(Targets/Target[Passes &gt; 0 or TotalBytes or TotalIos] or not(../../Variants),
                        'until the passes are done', $x:by-variant))))),
        x:line(PrepareOnly = 'true', 'only preparing the targets, with no I/O'),
        x:line(EndWith = 'first', 'ending with the first target to end'),
        x:line(PartialPasses = 'true', 'the duration may cut the passes short'),
        x:line(1, concat('warm up time: ', f:if(Warmup, concat(Warmup, 's'), $x:by-variant))),
        x:line(1, concat('cool down time: ', Cooldown, 's')),
        x:line(DisableAffinity = 'true', 'affinity disabled'),
        x:line(MeasureLatency = 'true' or Experiment, 'measuring latency'),
        x:line(CalculateIopsStdDev = 'true' or Experiment,
            concat('gathering IOPS at intervals of ', IoBucketDuration, 'ms')),
        x:line(1, concat('random seed: ', RandSeed)),
        x:line($pool, concat('thread pool with ', ThreadCount, ' threads')),
        x:line($pool,
            concat('number of outstanding I/O operations per thread: ', RequestCount)))"/>
    <xsl:apply-templates select="Affinity" mode="parameters"/>
    <xsl:call-template name="later-span-parameters"/>
    <xsl:if test="RandomWriteData = 'true'">
      <xsl:value-of select="concat(
          x:line(1, 'generating random data for each write IO'),
          x:line(1, '  WARNING: making that data takes CPU time before every write, so'),
          x:line(1, '           compare these figures only with runs that also do it'))"/>
    </xsl:if>
    <xsl:apply-templates select="Targets/Target" mode="parameters">
      <xsl:with-param name="backend" select="f:or(key('runs-of-span', position())/@Backend,
          f:or(Backend[. != 'auto'], 'io_uring'))"/>
    </xsl:apply-templates>
    <xsl:value-of select="$nl"/>
  </xsl:template>

  <xsl:template match="Affinity" mode="parameters">
    <xsl:value-of select="concat($tab, f:if(Group, 'affinity (cpu): ',
            'advanced affinity round robin (group/core): '))"/>
    <xsl:for-each select="*">
      <xsl:value-of select="concat(f:if(position() &gt; 1, ', '), f:or(@Group, 0), '/',
          f:or(@Processor | @Mask, f:or(., 0)))"/>
    </xsl:for-each>
    <xsl:value-of select="$nl"/>
  </xsl:template>

  <!-- What DiskSpd 2.3 added to a time span. -->
  <xsl:template name="later-span-parameters">
    <xsl:value-of select="concat(
        x:line(IoRing, concat(f:if($windows, 'using IoRing', 'using io_uring'),
            ' (batch size: ', f:or(IoRing/IoRingBatchSize, 25),
            f:if(not(IoRing/IoRingBatchSize/@Percent = 'false'), '%'),
            f:if(IoRing/UseRegBuffer = 'true', ', registered buffers'), ')')),
        x:line(AffinityTraversal, concat('affinity assignment: ', AffinityTraversal,
            ', groups ', f:or(AffinityTraversal/@Group, 'Fill'),
            ', cores ', f:or(AffinityTraversal/@Efficiency, 'PFirst'))),
        x:line(BufferSeparation, concat('buffer separation: ', BufferSeparation,
            f:if(not($windows), ' (no effect on Linux)'))),
        x:line(CompletionDepth, concat('completion depth: ', CompletionDepth)))"/>
  </xsl:template>

  <xsl:template match="Target" mode="parameters">
    <xsl:param name="backend"/>
    <xsl:variable name="template" select="starts-with(Path, '*')"/>
    <xsl:value-of select="concat(
        x:line(1, concat('path: ', f:if($template, 'template target '), &quot;'&quot;,
            substring(Path, 1 + $template), &quot;'&quot;)),
        x:subline(1, concat('think time: ', f:or(ThinkTime, 0), 'ms')),
        x:subline(1, concat('burst size: ', f:or(BurstSize, 0))))"/>
    <xsl:call-template name="cache-parameters"/>
    <xsl:call-template name="write-buffer-parameters"/>
    <xsl:choose>
      <xsl:when test="Scenarios"><xsl:call-template name="scenario-parameters"/></xsl:when>
      <xsl:when test="Replay">
        <xsl:value-of select="concat(
            x:subline(1, concat(&quot;replaying the trace '&quot;, Replay, &quot;'&quot;)),
            x:subline(ReplayDisk, concat('disk of the trace: ', ReplayDisk)))"/>
        <xsl:call-template name="queue-and-range-parameters"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="pattern-parameters"/>
        <xsl:call-template name="queue-and-range-parameters"/>
      </xsl:otherwise>
    </xsl:choose>
    <xsl:call-template name="mechanism-parameters">
      <xsl:with-param name="backend" select="f:if(MemoryMappedIo = 'true', 'mmap',
          f:or(Queue/Backend[. != 'auto'], $backend))"/>
    </xsl:call-template>
    <xsl:value-of select="concat(
        x:subline(1, concat('IO priority: ', f:if(IOPriority = 1, 'very low',
            f:if(IOPriority = 2, 'low', 'normal')))),
        x:subline(StartDelay &gt; 0, concat('start delay: ', StartDelay, 's',
            f:if(StartDelay/@Since = 'batch', ' from the start of the batch'))),
        x:subline(RampTime, concat('ramp time: ', RampTime, 's')),
        x:subline(RunTime, concat('run time: ', RunTime, 's')),
        x:subline(Throttle, concat('throttled each second to', substring(concat(
            x:cap(Throttle/@ReadIops, ' reads'), x:cap(Throttle/@ReadBytes, ' bytes read'),
            x:cap(Throttle/@WriteIops, ' writes'), x:cap(Throttle/@WriteBytes, ' bytes written'),
            x:cap(Throttle/@TrimIops, ' trims'), x:cap(Throttle/@TrimBytes, ' bytes trimmed')), 2),
            f:if(Throttle/@Gaps = 'poisson', ', with random gaps'))),
        x:subline(Pause, concat('pausing for ', Pause, 's after ',
            f:if(Pause/@Every, concat('every ', Pause/@Every, ' I/Os'), 'each I/O'),
            f:if(Pause/@Spin, concat(', spinning for ', Pause/@Spin, 's')))),
        x:subline(Throughput &gt; 0, concat('throughput rate-limited to ', Throughput,
            f:if(Scenarios, ' scenarios a second', f:if(Throughput/@unit = 'IOPS', ' IOPS', ' B/ms')))),
        x:subline(Distribution/*/Range, 'IO Distribution:'))"/>
    <xsl:apply-templates select="Distribution/*/Range" mode="parameters"/>
  </xsl:template>

  <xsl:template name="cache-parameters">
    <xsl:variable name="remote" select="DisableLocalCache = 'true'"/>
    <xsl:variable name="direct" select="DisableOSCache = 'true' and not($remote)"/>
    <xsl:variable name="through" select="WriteThrough = 'true'"/>
    <xsl:variable name="flush" select="f:if(FlushType = 'ViewOfFile',
        f:if($windows, 'FlushViewOfFile', 'msync'),
        concat(f:if($windows, 'FlushNonVolatileMemory', 'cache line flush'),
            f:if(FlushType = 'NonVolatileMemoryNoDrain',
            f:if($windows, ' with no drain', ' with no fence'))))"/>
    <xsl:value-of select="concat(
        x:subline(not($remote or $direct), 'using software cache'),
        x:subline($remote, 'local software cache disabled, remote cache enabled'),
        x:subline($direct, 'software cache disabled'),
        x:subline(not($through), 'using hardware write cache, writethrough off'),
        x:subline($through and $direct, 'hardware write cache disabled, writethrough on'),
        x:subline($through and not($direct),
            'hardware and software write caches disabled, writethrough on'),
        x:subline(MemoryMappedIo = 'true', concat('memory mapped I/O enabled',
            f:if(FlushType, concat(', flush mode: ', $flush)))))"/>
  </xsl:template>

  <xsl:template name="write-buffer-parameters">
    <xsl:value-of select="x:subline(WriteBufferContent/Pattern = 'zero', 'zeroing write buffers')"/>
    <xsl:for-each select="WriteBufferContent[Pattern = 'random']/RandomDataSource">
      <xsl:value-of select="concat(
          x:subline(1, concat('write buffer size: ', f:size(SizeInBytes))),
          x:subline(1, concat('write buffer source: ', f:if(string(FilePath),
              concat(&quot;'&quot;, FilePath, &quot;'&quot;), 'random fill'))))"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="pattern-parameters">
    <xsl:variable name="step" select="f:size(f:or((Random | StrideSize)[. &gt; 0], BlockSize))"/>
    <xsl:variable name="mixed" select="RandomRatio &gt; 0 and RandomRatio &lt; 100"/>
    <xsl:value-of select="concat(
        x:subline(ParallelAsyncIO = 'true', 'using parallel async I/O'),
        x:subline(not(WriteRatio &gt; 0), 'performing read test'),
        x:subline(WriteRatio = 100, 'performing write test'),
        x:subline(WriteRatio &gt; 0 and WriteRatio &lt; 100,
            concat('performing mix test (read/write ratio: ', 100 - WriteRatio, '/', WriteRatio,
            ')')),
        x:subline(1, concat('block size: ', f:size(BlockSize))),
        x:subline(Random and not($mixed), concat('using random I/O (alignment: ', $step, ')')),
        x:subline($mixed, concat('using mixed random/sequential I/O (', RandomRatio,
            '% random) (alignment/stride: ', $step, ')')),
        x:subline(not(Random or $mixed),
            concat('using ', f:if(InterlockedSequential = 'true', 'interlocked '),
            'sequential I/O (stride: ', $step, ')')))"/>
  </xsl:template>

  <xsl:template name="scenario-parameters">
    <xsl:value-of select="concat(x:subline(1, 'performing file scenarios'),
        x:subline(BlockSize, concat('block size: ', f:size(BlockSize))))"/>
    <xsl:for-each select="FileSets/FileSet">
      <xsl:variable name="sizes">
        <xsl:for-each select="Size">
          <xsl:value-of select="concat(f:if(position() &gt; 1, ' + '), x:sizes(.), ' (weight ',
              f:or(@Weight, 1), ')')"/>
        </xsl:for-each>
      </xsl:variable>
      <xsl:value-of select="x:subline(1, concat('file set ', @Name, ': ',
          f:if(@From,
              concat(f:if(@Count &gt; 0, concat('at most ', @Count, ' of ')), 'the files in ',
                  &quot;'&quot;, @From, &quot;'&quot;),
              concat(@Count, ' file', f:if(@Count != 1, 's'), ' of ',
                  f:or($sizes, f:if(@Size != '0', x:sizes(@Size), '0 bytes')),
                  ', ', f:or(@Existing, 100), '% present, ', f:or(@PerDirectory, 1000),
                  ' to a directory')),
          f:if(@In, concat(&quot;, in '&quot;, @In, &quot;'&quot;)),
          f:if(@Private = 'true', ', private to each thread'),
          f:if(@KeepOpen = 'true', ', kept open'),
          f:if(@Zipf &gt; 0, concat(', Zipf exponent ', @Zipf),
              concat(', ', f:or(@Order, 'random'), ' order'))))"/>
    </xsl:for-each>
    <xsl:for-each select="Scenarios/Scenario">
      <xsl:variable name="steps">
        <xsl:for-each select="*">
          <xsl:value-of select="concat(f:if(position() &gt; 1, ', '), name())"/>
          <xsl:for-each select="@*">
            <xsl:value-of select="concat(' ', name(), '=',
                f:if(name() = 'Bytes' or name() = 'BlockSize', x:sizes(.), .))"/>
          </xsl:for-each>
        </xsl:for-each>
      </xsl:variable>
      <xsl:value-of select="x:subline(1, concat('scenario ', @Name, ' (weight ', f:or(@Weight, 1),
          '): ', $steps))"/>
    </xsl:for-each>
  </xsl:template>

  <!-- A size, or a range of sizes. -->
  <func:function name="x:sizes">
    <xsl:param name="text"/>
    <xsl:variable name="least" select="substring-before(concat($text, '..'), '..')"/>
    <xsl:variable name="most" select="substring-after($text, '..')"/>
    <func:result select="concat(f:if(f:is-number($least), f:size($least), $least),
        f:if($most, concat('..', f:if(f:is-number($most), f:size($most), $most))))"/>
  </func:function>

  <xsl:template name="queue-and-range-parameters">
    <xsl:variable name="pooled" select="../../ThreadCount &gt; 0 and ../../RequestCount &gt; 0"/>
    <xsl:value-of select="concat(
        x:subline(not($pooled),
            concat('number of outstanding I/O operations per thread: ', RequestCount)),
        x:subline($pooled, concat('relative IO weight in thread pool: ', Weight)),
        x:subline(BaseFileOffset &gt; 0, concat('base file offset: ', f:size(BaseFileOffset))),
        x:subline(MaxFileSize &gt; 0, concat('max file size: ', f:size(MaxFileSize))),
        x:subline(ThreadStride &gt; 0, concat('thread stride size: ', f:size(ThreadStride))))"/>
  </xsl:template>

  <xsl:template name="mechanism-parameters">
    <xsl:param name="backend"/>
    <xsl:variable name="own-threads" select="not(../../ThreadCount &gt; 0)"/>
    <xsl:variable name="routines" select="../../CompletionRoutines = 'true'"/>
    <xsl:value-of select="concat(
        x:subline(SequentialScan = 'true', f:if($windows,
            'using FILE_FLAG_SEQUENTIAL_SCAN hint', 'using POSIX_FADV_SEQUENTIAL hint')),
        x:subline(RandomAccess = 'true', f:if($windows,
            'using FILE_FLAG_RANDOM_ACCESS hint', 'using POSIX_FADV_RANDOM hint')),
        x:subline(TemporaryFile = 'true', f:if($windows,
            'using FILE_ATTRIBUTE_TEMPORARY hint', 'temporary file hint (no effect on Linux)')),
        x:subline($own-threads, concat(f:if(Scenarios, 'threads: ', 'threads per file: '),
            ThreadsPerFile)),
        x:subline($own-threads and RequestCount &gt; 1 and not(Scenarios), f:if($windows,
            f:if($routines, 'using completion routines (ReadFileEx/WriteFileEx)',
            'using I/O Completion Ports'),
            concat('using ', f:if($backend = 'sync', 'pread/pwrite', $backend),
            f:if($routines, ', one submission per completion')))))"/>
  </xsl:template>

  <xsl:template match="Percent/Range" mode="parameters">
    <xsl:variable name="start" select="sum(preceding-sibling::Range)"/>
    <xsl:value-of select="x:subline(1, concat('   ', f:right(@IO, 3), '% of IO => [',
        f:right($start, 2), '% - ', f:right($start + ., 3), '%) of target'))"/>
  </xsl:template>

  <xsl:template match="Absolute/Range" mode="parameters">
    <xsl:value-of select="x:subline(1, concat('   ', f:right(@IO, 3), '% of IO => ',
                                                  x:extent(sum(preceding-sibling::Range), .)))"/>
  </xsl:template>

  <!-- A length of 0 runs to the end of the target. -->
  <func:function name="x:extent">
    <xsl:param name="start"/>
    <xsl:param name="length"/>
    <func:result select="concat('[', f:if($start = 0, '     0   ', f:size($start, 6)), ' - ',
        f:if($length = 0, '      end', f:size($start + $length, 6)), ')')"/>
  </func:function>
</xsl:stylesheet>
