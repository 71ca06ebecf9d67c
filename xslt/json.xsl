<?xml version="1.0" encoding="UTF-8"?>
<!-- The runs, points and checks as one JSON object, an array item on each line. Numbers keep the
     digits and units of the XML; what is absent there is null. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local" extension-element-prefixes="func"
    exclude-result-prefixes="exsl str f r x">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/json-string.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/lead.xsl"/>
  <xsl:include href="lib/series.xsl"/>
  <xsl:include href="lib/many-json.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><CpuUtilization><Average/></CpuUtilization><Latency/><Iops/>
      <Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile><Description/><OverviewUnit/><TimeSpans><TimeSpan children="none"/></TimeSpans></Profile>
    <Experiment/><Survey/><Warnings/>
    <TimeSpan>
      <Summary>
        <Metric/><Check/><Failure/><OutageNote/><Outage/><Fallback/><Setting/><Power/><Rank/><File/><Load><Series/></Load>
        <Storage><Device><Activity children="none"/><Health/></Device></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- XPath also takes "007", ".5" and "5." for numbers; JSON does not. -->
  <func:function name="x:is-number">
    <xsl:param name="text"/>
    <xsl:variable name="shape"
        select="concat('^', translate($text, '123456789-', '111111111'), '$')"/>
    <func:result select="number($text) * 0 = 0 and not(translate($shape, '^01.$', '')
        or contains($shape, '^.') or contains($shape, '.$') or contains($shape, '^00')
        or contains($shape, '^01') or $shape = '^$')"/>
  </func:function>

  <!-- These give a comma and a member, from a node that may be missing. -->
  <func:function name="x:text">
    <xsl:param name="name"/>
    <xsl:param name="node"/>
    <func:result
        select="concat(', &quot;', $name, '&quot;: ', f:if($node, f:json($node), 'null'))"/>
  </func:function>

  <func:function name="x:number">
    <xsl:param name="name"/>
    <xsl:param name="node"/>
    <func:result
        select="concat(', &quot;', $name, '&quot;: ', f:if(x:is-number($node), $node, 'null'))"/>
  </func:function>

  <func:function name="x:flag">
    <xsl:param name="name"/>
    <xsl:param name="node"/>
    <func:result select="concat(', &quot;', $name, '&quot;: ', $node = 'true')"/>
  </func:function>

  <func:function name="x:object">
    <xsl:param name="members"/>
    <func:result select="concat('{', substring($members, 3), '}')"/>
  </func:function>

  <!-- A member that holds what the templates below make of some elements, in brackets or
       braces. -->
  <func:function name="x:group">
    <xsl:param name="name"/>
    <xsl:param name="nodes"/>
    <xsl:param name="ends" select="'[]'"/>
    <xsl:variable name="items"><xsl:apply-templates select="$nodes"/></xsl:variable>
    <func:result select="concat(', &quot;', $name, '&quot;: ', substring($ends, 1, 1),
        substring($items, 3), substring($ends, 2))"/>
  </func:function>

  <xsl:template match="/Results">
    <xsl:value-of select="concat('{&quot;format&quot;: 1',
        x:text('host', System/ComputerName), x:text('time', System/RunTime),
        x:text('version', System/Tool/Version),
        x:text('platform', f:if($windows, 'windows', 'linux')),
        x:text('processor', System/ProcessorName), x:text('kernel', System/Machine/@Kernel),
        x:text('command', System/CommandLine), x:text('profile_hash', System/ProfileHash),
        x:text('description', Profile/Description), x:group('variants', System/Variant),
        f:if(System/Label, x:text('label', System/Label)),
        x:text('trust', r:worst(r:witnesses($summaries)/@Trust)),
        x:text('headline', r:headline($experiments | $plain-runs)),
        x:text('advice', r:advice($experiments | $plain-runs)))"/>
    <xsl:for-each select="Survey">
      <xsl:value-of select="concat(',', $nl, '&quot;survey&quot;: ', x:object(concat(x:text('path', @Path),
          x:text('storage', @Storage), x:number('bytes', @Bytes), x:flag('finished', @Finished),
          x:text('trust', @Trust), x:group('figures', Figure, '{}'),
          x:group('statements', Statement))))"/>
    </xsl:for-each>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'experiments'"/>
      <xsl:with-param name="items" select="$experiments"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'points'"/>
      <xsl:with-param name="items" select="$experiments/Point"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'runs'"/>
      <xsl:with-param name="items" select="$summaries"/>
    </xsl:call-template>
    <xsl:call-template name="list">
      <xsl:with-param name="name" select="'checks'"/>
      <xsl:with-param name="items" select="$summaries/Check"/>
    </xsl:call-template>
    <xsl:value-of select="concat(',', $nl, substring(x:group('warnings', $r:warnings), 2), '}', $nl)"/>
  </xsl:template>

  <xsl:template name="list">
    <xsl:param name="name"/>
    <xsl:param name="items"/>
    <xsl:value-of select="concat(',', $nl, ' &quot;', $name, '&quot;: [')"/>
    <xsl:for-each select="$items">
      <break/>
      <xsl:value-of select="concat(f:if(position() &gt; 1, ','), $nl, '  {')"/>
      <xsl:apply-templates select="." mode="members">
        <xsl:with-param name="number" select="position()"/>
      </xsl:apply-templates>
      <xsl:text>}</xsl:text>
    </xsl:for-each>
    <xsl:text>]</xsl:text>
  </xsl:template>

  <func:function name="x:place">
    <xsl:param name="summary"/>
    <func:result select="concat(x:number('span', $summary/@Span),
        x:number('point', $summary/@Point),
        x:number('round', $summary/@Round))"/>
  </func:function>

  <xsl:template match="Summary" mode="members">
    <xsl:param name="number"/>
    <xsl:value-of select="concat('&quot;run&quot;: ', $number, x:place(.), x:text('name', @Name),
        x:text('started', @Started), x:text('end', @End), x:text('failure', Failure),
        f:if(@Provisional, x:flag('provisional', @Provisional)),
        x:number('seconds', @Seconds), x:text('backend', @Backend), x:text('fallback', Fallback),
        x:text('steady_state', @SteadyState), x:text('trust', @Trust),
        f:if(Power, x:text('power_source', Power/@Source)),
        x:group('settings', Setting, '{}'), x:group('targets', Load),
        x:group('metrics', Metric, '{}'),
        x:group('devices', Storage/Device/Activity), x:group('files', File))"/>
    <xsl:value-of select="x:group('outages', Outage)"/>
    <xsl:if test="Rank">
      <xsl:value-of select="concat(x:number('start_skew_ms', @StartSkewMilliseconds),
          x:group('ranks', Rank))"/>
    </xsl:if>
    <xsl:text>, "series": [</xsl:text>
    <xsl:variable name="seconds" select="@Seconds"/>
    <xsl:for-each select="r:series(.)">
      <xsl:value-of select="concat(f:if(position() &gt; 1, ', '), x:object(concat(
          x:text('target', ../@Name), x:text('operation', @Op),
          x:number('interval_seconds', r:series-seconds(@IntervalMilliseconds div 1000)),
          x:number('last_interval_seconds', r:series-seconds(r:last-interval-seconds(., $seconds))),
          x:values('iops', @Iops), x:values('mibps', @MiBps),
          x:values('mean', @Mean, true()), x:values('max', @Max, true()))))"/>
    </xsl:for-each>
    <xsl:text>]</xsl:text>
  </xsl:template>

  <!-- A member that holds a list of a Series. An interval in which nothing completed has no latency,
       where the result has a 0. -->
  <func:function name="x:values">
    <xsl:param name="name"/>
    <xsl:param name="list"/>
    <xsl:param name="is-latency" select="false()"/>
    <xsl:variable name="values" select="r:series-values($list)"/>
    <xsl:variable name="items">
      <xsl:choose>
        <xsl:when test="$is-latency and contains(concat(' ', translate($values, '0.', '')), '  ')">
          <xsl:for-each select="str:tokenize($values)">
            <xsl:value-of select="concat(f:if(. &gt; 0, ., 'null'), ' ')"/>
          </xsl:for-each>
        </xsl:when>
        <xsl:otherwise><xsl:value-of select="$values"/></xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="concat(', &quot;', $name, '&quot;: ',
        f:if($values, concat('[', translate(normalize-space($items), ' ', ','), ']'), 'null'))"/>
  </func:function>

  <xsl:template match="Check" mode="members">
    <xsl:value-of select="substring(concat(x:place(..), x:check(.)), 3)"/>
  </xsl:template>

  <func:function name="x:check">
    <xsl:param name="check"/>
    <func:result select="concat(x:text('id', $check/@Id), x:text('status', $check/@Status),
        x:text('target', $check/@For), x:text('text', $check))"/>
  </func:function>

  <xsl:template match="Experiment" mode="members">
    <xsl:value-of select="substring(concat(x:number('span', @Span), x:text('name', @Name),
            x:text('kind', @Kind), x:text('verdict', @Verdict), x:text('trust', @Trust),
            x:flag('complete', @Complete), x:text('answer', Answer), x:group('notes', Note),
            f:if(@OpsPerJoule, x:number('ops_per_joule', @OpsPerJoule)),
            x:group('requirements', Requirement), x:text('baseline', Baseline/@Path),
            x:group('differences', Baseline/Difference), x:group('probes', Probe),
            x:text('stopped', @Stopped),
            x:text('headline', r:headline(.)), x:text('advice', r:advice(.))), 3)"/>
  </xsl:template>

  <xsl:template match="Point" mode="members">
    <xsl:value-of select="substring(concat(x:number('span', ../@Span), x:number('point', @Id),
            x:text('label', @Label), x:text('title', r:title(.)),
            x:number('runs', @Runs), x:text('mark', @Mark),
           x:text('verdict', @Verdict), x:text('trust', @Trust), x:group('settings', Setting, '{}'),
            x:group('metrics', Metric, '{}'), x:group('changes', Change, '{}'),
            x:group('judgements', Judgement), x:group('targets', Target)), 3)"/>
  </xsl:template>

  <!-- The items of groups, each after a comma. -->

  <xsl:template match="Note | Warning | Variant | token | op">
    <xsl:value-of select="concat(', ', f:json(.))"/>
  </xsl:template>

  <!-- A path or a variant is text, whatever it looks like. Nothing else that varies is free text. -->
  <xsl:template match="Setting">
    <xsl:variable name="is-path" select="contains(concat(translate(@Key, 'PATH', 'path'), ' '), 'path ')"/>
    <xsl:value-of select="concat(', ', f:json(@Key), ': ',
        f:if(not($is-path or @Key = 'Variant') and x:is-number(@Value), @Value, f:json(@Value)))"/>
  </xsl:template>

  <xsl:template match="Metric | Figure">
    <xsl:if test="x:is-number(@Value)">
      <xsl:value-of select="concat(', ', f:json(@Name), ': ', @Value)"/>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Point/Metric | Target/Metric">
    <xsl:value-of select="concat(', ', f:json(@Name), ': ', x:object(concat(
            x:number('value', @Value), x:number('low', @Low), x:number('high', @High))))"/>
  </xsl:template>

  <xsl:template match="Change">
    <xsl:value-of select="concat(', ', f:json(@Name), ': ', x:object(concat(
            x:number('percent', @Percent), x:number('low', @Low), x:number('high', @High),
            x:number('reference', @Reference))))"/>
  </xsl:template>

  <xsl:template match="Target">
    <break/>
    <xsl:value-of select="concat(', ', x:object(concat(x:text('name', @Name), x:text('path', @Path),
            x:text('verdict', @Verdict), x:text('trust', @Trust),
            x:group('checks', str:tokenize(@Checks)), x:group('metrics', Metric, '{}'),
            x:group('changes', Change, '{}'), x:group('judgements', Judgement))))"/>
  </xsl:template>

  <xsl:template match="Load">
    <xsl:variable name="scenarios">
      <xsl:if test="@Scenarios">
        <xsl:value-of select="concat(x:group('scenarios', str:tokenize(@Scenarios)),
            x:group('operations', r:file-operations(.)), x:number('file_count', @Files),
            x:number('starved', @Starved), x:text('starved_set', @StarvedSet))"/>
      </xsl:if>
    </xsl:variable>
    <xsl:value-of select="concat(', ', x:object(concat(
            x:text('name', @Name), x:text('path', @Path), x:number('size_bytes', @Bytes),
            x:text('latency', r:basis(.)),
            f:if(@CachesDropped, x:flag('caches_dropped', @CachesDropped)), $scenarios)))"/>
  </xsl:template>

  <xsl:template match="Outage">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('target', @For), x:number('rank', @Rank),
            x:number('start', @Start), x:number('seconds', @Seconds), x:text('cause', @Cause),
            x:flag('open', @Open))))"/>
  </xsl:template>

  <xsl:template match="File">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('target', @For), x:text('path', @Path),
            x:text('preparation', @Preparation),
            x:number('preparation_seconds', @PreparationSeconds))))"/>
  </xsl:template>

  <func:function name="x:health">
    <xsl:param name="of"/>
    <func:result select="x:object(concat(x:number('start_celsius', $of/@StartCelsius),
        x:number('end_celsius', $of/@EndCelsius), x:number('warning_celsius', $of/@WarningCelsius),
        x:number('wear_percent', $of/@WearPercent), x:number('written_bytes', $of/@BytesWritten),
        x:number('media_errors', $of/@MediaErrors),
        x:number('throttled_seconds', $of/@ThrottledSeconds)))"/>
  </func:function>

  <xsl:template match="Activity">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('name', ../@Name),
         x:number('reads', @Reads), x:number('writes', @Writes), x:number('read_bytes', @BytesRead),
            x:number('written_bytes', @BytesWritten), x:number('busy_percent', @BusyPercent),
            x:number('queue_length', @QueueLength), x:number('wait_ms', @WaitMilliseconds),
            x:number('discards', @Discards), x:number('bytes_discarded', @BytesDiscarded),
            f:if(../Health, concat(', &quot;health&quot;: ', x:health(../Health))))))"/>
  </xsl:template>

  <xsl:template match="Rank">
    <xsl:value-of select="concat(', ', x:object(concat(x:number('rank', @Id), x:text('host', @Host),
            x:flag('straggler', @Straggler), x:text('end', @End), x:text('trust', @Trust),
            x:group('metrics', Metric, '{}'), x:group('checks', Check))))"/>
  </xsl:template>

  <xsl:template match="Check">
    <xsl:value-of select="concat(', ', x:object(x:check(.)))"/>
  </xsl:template>

  <xsl:template match="Statement">
    <xsl:value-of select="concat(', ',
        x:object(concat(x:text('topic', @Topic), x:text('id', @Id), x:text('text', .))))"/>
  </xsl:template>

  <xsl:template match="Requirement">
    <xsl:value-of select="concat(', ',
        x:object(concat(x:number('id', @Id), x:text('metric', @Metric),
            x:text('bound', @Bound), x:number('limit', @Limit), x:text('verdict', @Verdict),
            x:text('text', .))))"/>
  </xsl:template>

  <xsl:template match="Judgement">
    <xsl:value-of select="concat(', ', x:object(concat(x:number('requirement', @Requirement),
            x:text('verdict', @Verdict), x:flag('counts', @Counts),
            x:number('rounds_needed', @RoundsNeeded), x:text('text', .))))"/>
  </xsl:template>

  <xsl:template match="Difference">
    <xsl:value-of select="concat(', ', x:object(concat(x:text('in', @In), x:text('name', @Name),
            x:text('baseline', @Baseline), x:text('current', @Current))))"/>
  </xsl:template>

  <xsl:template match="Probe">
    <xsl:value-of select="concat(', ', x:object(concat(x:number('point', @Point),
            x:number('round', @Round), x:number('value', @Value), x:flag('passed', @Passed),
            x:flag('confirming', @Confirming))))"/>
  </xsl:template>
</xsl:stylesheet>
