<?xml version="1.0" encoding="UTF-8"?>
<!-- Descriptions of the machine, its storage, a run and a target's extra settings, each as a list
     of fact elements. A fact with no text is not to be shown. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" extension-element-prefixes="func"
    exclude-result-prefixes="set f r">

  <!-- ", `before` value `after`" if there is a value: a piece for r:list. -->
  <func:function name="r:item">
    <xsl:param name="value"/>
    <xsl:param name="before" select="''"/>
    <xsl:param name="after" select="''"/>
    <func:result select="f:if(string($value), concat(', ', $before, $value, $after))"/>
  </func:function>

  <func:function name="r:list">
    <xsl:param name="items"/>
    <func:result select="substring($items, 3)"/>
  </func:function>

  <xsl:template match="System" mode="facts">
    <xsl:variable name="topology" select="ProcessorTopology"/>
    <fact name="processor"><xsl:value-of select="ProcessorName"/></fact>
    <xsl:for-each select="$topology">
      <fact name="layout">
        <xsl:value-of select="concat(f:plural(sum(Group/@ActiveProcessors), 'CPU'), ', ',
            f:plural(count(Core | HyperThread), 'core'), ', ', f:plural(count(Socket), 'socket'),
            ', ',
            f:plural(count(Node), 'NUMA node'), r:item(../Machine/@ThreadsPerCore[. &gt; 1], '',
                ' threads a core'))"/>
      </fact>
    </xsl:for-each>
    <fact name="CPUs allowed"><xsl:value-of select="Machine/@AllowedCpus"/></fact>
    <fact name="{f:if($windows, 'power scheme', 'governor')}">
      <xsl:value-of select="PowerScheme/@Name[. != '&lt;unknown&gt;']"/>
    </fact>
    <fact name="memory"><xsl:value-of select="Machine/@Memory"/></fact>
    <fact name="product"><xsl:value-of select="Machine/@Product"/></fact>
    <fact name="hypervisor"><xsl:value-of select="Machine/@Hypervisor"/></fact>
    <fact name="system"><xsl:value-of select="Machine/@OperatingSystem"/></fact>
    <fact name="kernel">
      <xsl:value-of select="normalize-space(concat(Machine/@Kernel, ' ', Machine/@Architecture))"/>
    </fact>
  </xsl:template>

  <func:function name="r:array-state">
    <xsl:param name="array"/>
    <func:result select="concat(r:item($array/@MissingMembers[. &gt; 0], 'degraded with ', ' missing'),
        r:item($array/@SyncAction, '', ' running'))"/>
  </func:function>

  <xsl:template match="Storage" mode="facts">
    <xsl:for-each select="Volume">
      <fact name="{f:join(set:distinct(Holds/@Path))}">
        <xsl:value-of select="r:list(concat(
             r:item(f:or(@FileSystem, @Kind)), r:item(@Source, 'from '), r:item(@MountPoint, 'at '),
                r:item(@Block, '', ' blocks'), r:item(@Options, 'options '),
                r:item(@Server, 'server '), r:item(@Share, 'share '),
                r:item(@ProtocolVersion, 'protocol '), r:item(@CacheOptions, 'caching '),
                r:item(@Devices, 'on '), r:array-state(.),
                r:item(f:join(set:distinct(Holds[@CopyOnWrite = 'false']/@Path), ' and '), '',
                    ' without copy-on-write (chattr +C)')))"/>
        <xsl:for-each select="Holds[@CompressedPercent &gt; 0]">
          <xsl:value-of select="concat(', ', @Path, ' ', @CompressedPercent, '% compressed')"/>
        </xsl:for-each>
      </fact>
    </xsl:for-each>
    <xsl:for-each select="Device">
      <fact name="{@Name}">
        <xsl:value-of select="r:list(concat(
             r:item(@Kind), r:item(@Detail), r:item(@Model), r:item(@Size), r:item(@Below, 'over '),
                r:item(@SectorBytes, '', '-byte sectors'),
                f:if(@Rotational, f:if(@Rotational = 'true', ', rotational', ', not rotational')),
                r:item(@Scheduler, 'scheduler '), r:item(@QueueSize, 'queue size '),
                r:item(@WriteCache, 'cache '), r:item(@Node, 'NUMA node '),
                r:item(@Zoned, 'zoned (', ')'), r:array-state(.)))"/>
      </fact>
    </xsl:for-each>
  </xsl:template>

  <!-- How a run was carried out, and what it met that DiskSpd's figures do not show. -->
  <xsl:template match="Summary" mode="facts">
    <fact name="back end">
      <xsl:value-of select="r:list(concat(r:item(@Backend),
              r:item(@SubmitBatch[. &gt; 1], 'up to ', ' I/Os a submission'),
              f:if(@UnqueuedReads = 'true', ', reads from the page cache by preadv2'),
              f:if(@RegisteredBuffers = 'true', ', registered buffers')))"/>
    </fact>
    <fact name="fallback"><xsl:value-of select="Fallback"/></fact>
    <fact name="power"><xsl:value-of select="Power"/></fact>
    <xsl:if test="@SteadyState">
      <fact name="steady state">
        <xsl:value-of select="concat(translate(@SteadyState, '-', ' '), ' after ',
            f:plural(@SteadyRounds, 'round'))"/>
      </fact>
    </xsl:if>
    <xsl:for-each select="set:distinct(File[@Preparation]/@Path)">
      <fact name="file {.}">
        <xsl:value-of select="concat(../@Preparation, f:if(../@Preparation != 'reused'
            and ../@PreparationSeconds &gt; 0, concat(' in ', f:time(../@PreparationSeconds * 1000))))"/>
      </fact>
    </xsl:for-each>
    <xsl:for-each select="Load">
      <xsl:variable name="prefix" select="concat(@Name, '.')"/>
      <fact name="{r:target-label(.)}">
        <xsl:value-of select="r:list(concat(
                f:if(@Scenarios, concat(', ', f:plural(@Files, 'file'), ' of ', f:bytes(@Bytes),
                    ' in all at the start')),
                f:if(@CachesDropped = 'true', ', caches dropped'),
                f:if(@StartSeconds, concat(', measured from ', f:time(@StartSeconds * 1000))),
                f:if(@Seconds, concat(', done after ',
                    f:time(sum(@StartSeconds | @Seconds) * 1000))),
                f:if(@AskedIops &gt; 0, concat(', ', f:figure(@AskedIops),
                    f:if(@Scenarios, ' scenarios a second', ' IOPS'), ' asked')),
                f:if(@Due, concat(', ', f:count(@Due),
                f:if(@Scenarios, ' scenarios', ' I/Os'), ' due, ',
                f:count(sum(r:value(.., concat($prefix, 'backlog')))), ' of them never issued')),
                r:item(r:value(.., concat($prefix, 'errors'))[. &gt; 0], 'errors: '),
                r:item(@ShortTransfers[. &gt; 0], 'short transfers: '),
                f:if(@VerifiedBytes &gt; 0, concat(', ', f:bytes(@VerifiedBytes), ' verified'))))"/>
      </fact>
    </xsl:for-each>
    <xsl:variable name="trims" select="boolean(r:value(., 'trim.ios'))"/>
    <xsl:for-each select="Storage/Device[not(@Below)]/Activity">
      <fact name="device {../@Name}">
        <xsl:value-of select="concat(f:figure(@ReadIops), ' reads/s, ', f:figure(@WriteIops),
            ' writes/s, ', f:bandwidth(@ReadMiBps + @WriteMiBps), ', ', round(@BusyPercent),
            '% busy, queue ', f:figure(@QueueLength),
            f:if(@WaitMilliseconds, concat(', wait ', f:time(@WaitMilliseconds))),
            f:if(@Discards &gt; 0 or @Discards and $trims,
                concat(', ', f:plural(@Discards, 'discard'), ' (', @Discarded, ')')))"/>
      </fact>
    </xsl:for-each>
    <xsl:for-each select="Storage/Device/Health">
      <fact name="health of {../@Name}">
        <xsl:value-of select="r:list(concat(r:item(@StartCelsius, '', ' °C before'),
            r:item(@EndCelsius, '', ' °C after'), r:item(@WarningCelsius, 'warns at ', ' °C'),
            r:item(@ThrottledSeconds, 'throttled for ', ' s'),
            f:if(@BytesWritten, concat(', ', f:bytes(@BytesWritten), ' written')),
            r:item(@MediaErrors, 'new media errors: '), r:item(@WearPercent, '', '% worn')))"/>
      </fact>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Counters" mode="facts">
    <fact name="CPU time"><xsl:value-of select="f:time(@ProcessCpuSeconds * 1000)"/></fact>
    <fact name="steal"><xsl:value-of select="r:list(r:item(@StealPercent, '', '%'))"/></fact>
    <fact name="throttled">
      <xsl:value-of select="r:list(r:item(@ThrottledSeconds, '', ' s'))"/>
    </fact>
    <fact name="frequency">
      <xsl:value-of select="f:if(@MeanMHz,
          concat(@MeanMHz, ' MHz (', @MinMHz, ' to ', @MaxMHz, ')'))"/>
    </fact>
    <fact name="reached storage">
      <xsl:value-of select="f:if(@ProcessBytesRead, concat(f:bytes(@ProcessBytesRead), ' read, ',
              f:bytes(@ProcessBytesWritten), ' written'))"/>
    </fact>
    <fact name="left dirty"><xsl:value-of select="f:if(@DirtyBytes, f:bytes(@DirtyBytes))"/></fact>
  </xsl:template>

  <!-- The settings of a time span and its targets that DiskSpd does not have. -->
  <xsl:template match="TimeSpans/TimeSpan" mode="facts">
    <fact name="name"><xsl:value-of select="@Name"/></fact>
    <fact name="load">
      <xsl:value-of select="r:list(r:item(Load[not(contains(r:varied-keys(..), 'Load:'))], '', '%'))"/>
    </fact>
    <fact name="back end"><xsl:value-of select="Backend"/></fact>
    <fact name="I/Os a submission"><xsl:value-of select="SubmitBatch"/></fact>
    <fact name="I/O timeout"><xsl:value-of select="r:list(r:item(IoTimeout, '', 's'))"/></fact>
    <fact name="after an error"><xsl:value-of select="OnError"/></fact>
    <fact name="steady state">
      <xsl:value-of select="r:list(r:item(SteadyState[. &gt; 0], 'sought in rounds of ', 's'))"/>
    </fact>
    <xsl:for-each select="Experiment/Vary">
      <fact name="vary {@Key}">
        <xsl:value-of select="f:or(normalize-space(), concat('search from ', @From, ' to ', @To))"/>
      </fact>
    </xsl:for-each>
    <fact name="rounds"><xsl:value-of select="concat(f:if(Experiment/Precision, 'at most '), Experiment/Repeat)"/></fact>
    <fact name="precision"><xsl:value-of select="Experiment/Precision"/></fact>
    <xsl:for-each select="Experiment/Require">
      <fact name="require {@Metric}">
        <xsl:value-of select="r:list(concat(r:item(@Min, 'at least '), r:item(@Max, 'at most '),
                r:item(@WorseBy, 'worse by at most ')))"/>
      </fact>
    </xsl:for-each>
    <xsl:for-each select="Targets/Target">
      <fact name="'{Path}'"><xsl:value-of select="r:extensions(.)"/></fact>
    </xsl:for-each>
  </xsl:template>

  <func:function name="r:extensions">
    <xsl:param name="target"/>
    <xsl:variable name="items">
      <xsl:for-each select="$target">
        <xsl:value-of select="concat(r:item(@Name[not(starts-with(., 'target')
                and f:is-number(substring-after(., 'target')))], 'named '),
            f:if(@Count, ', one for each of a varied Count'), r:item(Prepare, 'prepared as '),
            f:if(Reuse = 'true', ', never rebuilt'), f:if(Append = 'true', ', appended to'),
            r:item(BasePercent, 'starting ', '% into the target'),
            r:item(RangePercent, 'using ', '% of the target'),
            f:if(RangeSize, concat(', using ', f:size(RangeSize))),
            f:if(WriteThrough/@Metadata = 'true', ', with O_SYNC'),
            f:if(FillCache = 'true', ', read into the cache before each run'),
            f:if(RemoveAfter = 'true', ', removed afterwards'),
            f:if(DropCache = 'true', ', evicted from the cache before each run'),
            f:if(NoCopyOnWrite = 'true', ', without copy-on-write'),
            f:if(SharedRange = 'true', ', range shared by all ranks'),
            f:if(Rate &gt; 0, concat(', ', Rate, f:if(Scenarios, ' scenarios', ' I/Os'), ' every ',
                f:or(Rate/@Per, 1), 's (',
                f:or(Rate/@Arrival, 'even'), ')')),
            r:item(Users[. &gt; 0], '', ' users'))"/>
        <xsl:value-of select="f:if(r:most(.), concat(', full load measured as ', r:most(.)))"/>
        <xsl:value-of select="concat(r:item(SharedQueue, 'sharing the threads and queue '),
            f:if(SharedQueue/@Order = 'random', ', in random turns'),
            r:item(SharedQueue/@Turn, '', ' I/Os a turn'),
            r:item(SharedQueue/@AtOnce, 'targets at once: '),
            r:item(Queue/Backend, 'back end '), r:item(Queue/SubmitBatch, 'batches of '),
            r:item(Queue/CollectAtLeast, 'collecting at least '),
            r:item(Queue/CollectAtMost, 'collecting at most '),
            r:item(Queue/RefillAt, 'refilled at depth '),
            f:if(Queue/Blocking = 'true', ', waiting for flushes and trims'),
            r:item(Queue/AsyncEvery, 'one in ', ' to a kernel worker'),
            f:if(Queue/KernelSubmits = 'true', ', submitted by a kernel thread'),
            f:if(Poll = 'true', ', polled'), r:item(Cpus, 'on CPUs '))"/>
        <xsl:for-each select="BlockSizes/Size">
          <xsl:value-of select="concat(f:if(position() = 1, ', block sizes ', ' + '), f:size(.),
              f:if(@UpTo, concat(' to ', f:size(@UpTo))),
              f:if(@For, concat(' for ', @For, 's')),
              f:if(@Align, concat(' aligned to ', f:size(@Align))),
              ' (weight ', f:or(@Weight, 1), ')')"/>
        </xsl:for-each>
        <xsl:value-of select="concat(f:if(Shuffle = 'true', ', each block once in a pass'),
            f:if(Shuffle = 'false', ', offsets drawn independently'),
            f:if(SeparateCursors = 'true', ', a cursor for each operation'),
            r:item(ReadRandomRatio, '', '% of reads random'),
            r:item(WriteRandomRatio, '', '% of writes random'), r:item(TargetSeed, 'seed '),
            f:if(WholeBlocks = 'true', ', whole blocks only'),
            f:if(TotalBytes, concat(', ', f:size(TotalBytes), ' in all')),
            r:item(TotalIos, '', ' I/Os in all'))"/>
        <xsl:value-of select="concat(r:item(Distribution/Zipf, 'Zipf exponent '),
            r:item(FlushEvery[. &gt; 0], 'writes a flush: '),
            f:if(FlushEvery/@Metadata = 'true', ', with fsync'),
            f:if(FlushEvery/@Between = 'true', ', between requests'),
            f:if(FlushAtEnd = 'true', concat(', flushed at the end',
                f:if(FlushAtEnd/@EachPass = 'true', ' of each pass'))),
            r:item(TrimRatio[. &gt; 0], '', '% trims'), r:item(Passes[. &gt; 0], 'passes: '),
            r:item(WriteBufferContent/Pattern[. = 'unique' or . = 'scrambled'], '', ' data'),
            r:item(WriteBufferContent/RepeatedHex, 'repeated bytes 0x'),
            r:item(WriteBufferContent/CompressPercent[. &gt; 0], '', '% compressible'),
            f:if(WriteBufferContent/CompressChunk,
                concat(' in chunks of ', f:size(WriteBufferContent/CompressChunk))),
            r:item(WriteBufferContent/DedupePercent[. &gt; 0], '', '% duplicates'),
            f:if(Verify = 'true', ', with Verify'), r:item(BypassIO, 'BypassIO '))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="r:list($items)"/>
  </func:function>
</xsl:stylesheet>
