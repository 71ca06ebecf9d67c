<?xml version="1.0" encoding="UTF-8"?>
<!-- The field's terms and the checks in plain words. Comes with lead.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set f r">

  <!-- What a check that was raised means, as a clause, and what to do about it. A row with the
       attribute when is only for a finding whose text holds that, and the first that fits is taken.
       One with the attribute voids says that the storage was not what was measured, whatever the
       status; one with flatters, that the storage may be slower than it seems. A profile-remedy is for
       a run under -X, which takes no flags of the workload. The last row stands for a check that is
       not listed. -->
  <xsl:variable name="r:checks-tree">
    <check id="cache" when="in memory: no" title="Not on a disk" voids=""
        remedy="Put the target on the disk to be tested">the target is in memory, not on a disk</check>
    <check id="cache" when="Add -Su" title="Served from memory" voids=""
        remedy="Run again with -Su"
        profile-remedy="Run again with --set DisableOSCache=true">memory did much of the work, not the storage</check>
    <check id="cache" when="Set DisableOSCache" title="Served from memory" flatters=""
        remedy="Run again with --set DisableOSCache=true">memory did much of the work, not the storage</check>
    <check id="cache" title="Served from memory" flatters=""
        remedy="Run again with the cache bypassed">memory did part of the storage's work</check>
    <check id="unwritten" title="Empty file" flatters=""
        remedy="Run again on a file that -c creates"
        profile-remedy="Run again on a file that FileSize creates">parts of the file that hold no data were read</check>
    <check id="host-cache" when="had read ahead" title="Host's cache" flatters=""
        remedy="Run again with -Su"
        profile-remedy="Run again with --set DisableOSCache=true">reads may have come from memory, here or on the virtual machine's host</check>
    <check id="host-cache" title="Host's cache" flatters=""
        remedy="Run again on more data than the host has memory">the virtual machine's host may have answered from its memory</check>
    <check id="core-bound" when="Stop other work" title="CPU at its limit"
        remedy="Run again while the machine is idle">other work was using the CPU</check>
    <check id="core-bound" title="CPU at its limit"
        remedy="Run again with more CPUs at work">the CPU may have set the pace, not the storage</check>
    <check id="depth" title="Queue not kept full"
        remedy="Run again with -Su, or with more threads"
        profile-remedy="Run again with --set DisableOSCache=true, or with more threads">the storage got fewer requests at once than were asked for</check>
    <check id="rate" title="Rate not held"
        remedy="Run again at a lower rate">the I/O did not go at the rate that was asked for</check>
    <check id="steal" title="CPU taken away"
        remedy="Run again on a quieter machine">other work or a quota took CPU time from the test</check>
    <check id="neighbour" title="Disk shared"
        remedy="Run again while nothing else uses the disk">something else was using the disk</check>
    <check id="drift" title="Speed not steady"
        remedy="Run again with a longer warm-up">the speed changed during the run</check>
    <check id="overlap" title="Same data twice" flatters=""
        remedy="Run again with a range for each thread">threads went over the same data</check>
    <check id="compressible" title="Data compresses" flatters=""
        remedy="Run again with -Zr"
        profile-remedy="Run again with --set RandomWriteData=true">the storage may have compressed the test data</check>
    <check id="cpu-scaling" title="CPU slowed"
        remedy="Run again on CPUs at full speed">the CPUs did not run at their best</check>
    <check id="trim" title="Trims freed little"
        remedy="Run again with whole blocks that hold data">the trims had little to free</check>
    <check id="priority" title="Priority ignored"
        remedy="Run again with the scheduler bfq">the I/O priority had no effect</check>
    <check id="array" title="Array not healthy"
        remedy="Run again once the array is whole">the disk array was degraded or busy with itself</check>
    <check id="durability" title="Writes not made safe" flatters=""
        remedy="Run again where flushes reach a disk">the writes were not made safe from a power cut</check>
    <check id="idle" title="Nothing completed"
        remedy="Run again for longer">some of the work never completed</check>
    <check id="passes" title="Cut short"
        remedy="Run again without -d"
        profile-remedy="Run again without a Duration">the run ended before its work was done</check>
    <check id="verify" title="Data not verified"
        remedy="Write the whole range with Verify first">not all of the data could be verified</check>
    <check id="paused" title="Test paused"
        remedy="Run again without a pause">the test itself was stopped for a while</check>
    <check id="outage" title="Outage not over"
        remedy="Bring the storage back, and run for longer">the run ended during an outage</check>
    <check id="fileset" title="Too few files"
        remedy="Run again with larger file sets">the scenarios ran out of files</check>
    <check id="replay" title="Replay not exact"
        remedy="Run the whole trace again, unpacked and on fast storage of its own">the storage did not get the trace's requests as they stand</check>
    <check id="thermal" title="Drive too hot"
        remedy="Cool the drive, and run again">a drive was hot enough to slow itself down</check>
    <check id="straggler" title="One lags behind"
        remedy="Check the one that lags before you rely on the rest">a target or host was far slower than its peers</check>
    <check remedy="Mend what it names, and run again">a check found a fault</check>
  </xsl:variable>
  <xsl:variable name="r:checks" select="exsl:node-set($r:checks-tree)/check"/>

  <!-- The row for a Check, a Finding or a finding. -->
  <func:function name="r:check-words">
    <xsl:param name="check"/>
    <func:result select="$r:checks[@id = $check/@Id or not(@id)][contains($check, @when)][1]"/>
  </func:function>

  <!-- What to do about such a row, as a sentence. -->
  <func:function name="r:remedy">
    <xsl:param name="row"/>
    <func:result select="concat(f:or($row/@profile-remedy[contains($system/CommandLine, ' -X')], $row/@remedy), '.')"/>
  </func:function>

  <!-- What to call it: "CPU taken away". -->
  <func:function name="r:check-title">
    <xsl:param name="check"/>
    <func:result select="f:or(r:check-words($check)/@title, $check/@Id)"/>
  </func:function>

  <!-- What the checks of some runs raised, as the finding elements of r:findings. What only the
       other probes of a search raised comes last, and has the attribute aside. -->
  <xsl:template name="r:raised">
    <xsl:param name="chosen"/>
    <xsl:variable name="witnesses" select="r:witnesses($chosen)"/>
    <xsl:variable name="main">
      <xsl:call-template name="r:findings"><xsl:with-param name="chosen" select="$witnesses"/></xsl:call-template>
    </xsl:variable>
    <xsl:variable name="all">
      <xsl:if test="count($witnesses) &lt; count($chosen)">
        <xsl:call-template name="r:findings"><xsl:with-param name="chosen" select="$chosen"/></xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:variable name="raised" select="exsl:node-set($main)/finding[@Status != 'not-checked']"/>
    <xsl:copy-of select="$raised"/>
    <xsl:for-each select="exsl:node-set($all)/finding[@Status != 'not-checked'][not(@Id = $raised/@Id)]">
      <finding aside=""><xsl:copy-of select="@* | node()"/></finding>
    </xsl:for-each>
  </xsl:template>

  <!-- The same for the whole result, without reading the later rounds of its experiments. Their own
       Finding elements stand in, and those name no targets. -->
  <xsl:template name="r:raised-in-brief">
    <xsl:variable name="tree">
      <xsl:call-template name="r:findings"><xsl:with-param name="chosen" select="$plain-runs"/></xsl:call-template>
    </xsl:variable>
    <xsl:variable name="plain" select="exsl:node-set($tree)/finding[@Status != 'not-checked']"/>
    <xsl:variable name="stored" select="$experiments/Finding"/>
    <xsl:for-each select="set:distinct($plain/@Status | $stored/@Status)">
      <xsl:sort select="r:severity(.)" data-type="number"/>
      <xsl:variable name="status" select="string()"/>
      <xsl:for-each select="$plain[@Status = $status]">
        <xsl:variable name="also" select="$stored[@Status = $status and @Id = current()/@Id]/../@Name"/>
        <finding Id="{@Id}" Status="{$status}" scope="{@scope}{f:if($also, concat('; also ', f:some($also, 4)))}">
          <xsl:value-of select="."/>
        </finding>
      </xsl:for-each>
      <xsl:for-each select="set:distinct($stored[@Status = $status]/@Id)[not(. = $plain[@Status = $status]/@Id)]">
        <xsl:variable name="alike" select="$stored[@Status = $status and @Id = current()]"/>
        <xsl:variable name="behind" select="r:runs-behind(../..)"/>
        <xsl:variable name="scope" select="concat(
            f:if($r:many-spans, concat(', ', f:if($alike[2] and count($alike) = count($spans),
                concat('all ', f:count(count($alike)), ' time spans'), f:some($alike/../@Name, 4)))),
            f:if(not($alike[2]) and $behind &gt; 1, concat(', ', ../@Runs, ' of ', $behind, ' runs')))"/>
        <finding Id="{.}" Status="{$status}" scope="{substring($scope, 3)}">
          <xsl:value-of select="concat(f:if($alike != string(..), concat('For ', ../../@Name, ': ')), normalize-space(..))"/>
        </finding>
      </xsl:for-each>
    </xsl:for-each>
    <xsl:for-each select="set:distinct($runs/Summary[@Round = 1][r:find('r:experiment', @Span)/@Kind = 'search']
        /Check[@Status = 'suspect' or @Status = 'invalid']/@Id)[not(. = $plain/@Id or . = $stored/@Id)]">
      <finding aside="" Id="{.}" Status="{../@Status}"><xsl:value-of select="normalize-space(..)"/></finding>
    </xsl:for-each>
  </xsl:template>

  <!-- How many runs an experiment's answer rests on. -->
  <func:function name="r:runs-behind">
    <xsl:param name="test"/>
    <func:result select="number(f:or($test/Point[../@Kind = 'search'][@Mark or Judgement/@Counts = 'true']/@Runs,
        $test/@Runs))"/>
  </func:function>

  <!-- One of those in full: "Disk shared (neighbour: suspect, 2 of 5 runs). Another program ..." -->
  <func:function name="r:raised-line">
    <xsl:param name="finding"/>
    <func:result select="concat(r:check-title($finding), ' (', $finding/@Id, ': ', $finding/@Status,
        f:if(string($finding/@scope), concat(', ', $finding/@scope)),
        f:if($finding/@aside, '; only at loads that the answer does not rest on'), '). ', $finding)"/>
  </func:function>

  <!-- The trust of some runs or experiments, and its meaning. It names no check, since their findings follow. -->
  <func:function name="r:plain-trust">
    <xsl:param name="chosen"/>
    <xsl:variable name="witnesses" select="$chosen[self::Experiment or r:witnesses(.)]"/>
    <xsl:variable name="trust" select="r:worst($witnesses/@Trust)"/>
    <!-- An Experiment of release 1.0 does not tell whether anything was measured, but its runs do. -->
    <xsl:variable name="meaning" select="r:trust-meaning(r:runs-of($witnesses), $trust)"/>
    <func:result select="concat($trust, '. ', f:if(contains($meaning, ' ('),
        concat(f:if($trust = 'invalid' and $witnesses/@Trust != 'invalid'
            or $trust = 'invalid' and $witnesses/Point/@Trust != 'invalid',
            'Some of the figures do not describe the storage', substring-before($meaning, ' (')), '.'),
        $meaning))"/>
  </func:function>

  <!-- Those of r:terms that a text uses. The trust explains its own word. -->
  <func:function name="r:terms-in">
    <xsl:param name="text"/>
    <xsl:variable name="terms">
      <xsl:call-template name="r:terms">
        <xsl:with-param name="subjects" select="$experiments | $plain-runs"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="lower" select="translate($text, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ&#10;',
        'abcdefghijklmnopqrstuvwxyz ')"/>
    <xsl:variable name="trust" select="r:worst(($experiments | $plain-runs)/@Trust)"/>
    <func:result select="exsl:node-set($terms)/term[@name != $trust]
        [contains(normalize-space($lower), translate(@name, 'IOPS', 'iops'))]"/>
  </func:function>

  <!-- A term element for each term that a report on these subjects uses. Its text follows the name
       and a colon. -->
  <xsl:template name="r:terms">
    <xsl:param name="subjects"/>
    <xsl:variable name="tests" select="$subjects/self::Experiment"/>
    <xsl:variable name="own" select="r:runs-of($subjects)[@Round = 1][@Seconds &gt; 0]"/>
    <xsl:variable name="some" select="$subjects/self::Summary | $tests/Point"/>
    <xsl:variable name="names" select="$some/Metric/@Name"/>
    <xsl:variable name="blocks" select="boolean($own/Load[not(@Scenarios)])"/>
    <xsl:variable name="timed" select="$names = 'mean' or $names = 'trim.mean'"/>
    <xsl:variable name="flushed" select="$some/Metric[@Name = 'flush.iops' or @Name = 'flush.ios']/@Value &gt; 0"/>
    <xsl:if test="$blocks"><term name="IOPS">reads and writes a second</term></xsl:if>
    <xsl:if test="$own/Load/@Scenarios">
      <term name="scenario">one whole piece of work on files, such as open, read and close</term>
    </xsl:if>
    <xsl:if test="$timed"><term name="latency">how long one request takes</term></xsl:if>
    <xsl:if test="$timed and ($subjects/self::Summary or $own/Load/@Scenarios
        or $tests/Requirement[contains(@Metric, 'p50')])">
      <term name="p50">half of the requests took at most this long</term>
    </xsl:if>
    <xsl:if test="$names = 'p99' or $names = 'trim.p99'">
      <term name="p99">99 in 100 requests took at most this long</term>
    </xsl:if>
    <xsl:for-each select="$tests/Requirement/@Metric">
      <xsl:variable name="measure" select="r:measure(.)"/>
      <xsl:if test="starts-with($measure, 'p') and $measure != 'p50' and $measure != 'p99'
          and generate-id() = generate-id($tests/Requirement/@Metric[r:measure(.) = $measure])">
        <term name="{$measure}">
          <xsl:value-of select="concat(substring($measure, 2), '% of the requests took at most this long')"/>
        </term>
      </xsl:if>
    </xsl:for-each>
    <xsl:if test="$tests/Requirement[contains(@Metric, 'sustained')]">
      <term name="sustained">the rate that still held at the end of a run</term>
    </xsl:if>
    <xsl:if test="$blocks"><term name="queue depth">how many requests a thread has under way at once</term></xsl:if>
    <xsl:if test="$tests/Point/Metric/@Name = 'ops_per_joule'">
      <term name="ops/J">operations per joule, which is the rate divided by the watts</term>
    </xsl:if>
    <xsl:if test="$tests[@Kind = 'sweep']">
      <term name="knee">the lightest load that gets 90% of the top speed</term>
    </xsl:if>
    <xsl:if test="$tests[@Kind = 'search']">
      <term name="capacity">the highest load that kept within the limits</term>
    </xsl:if>
    <xsl:if test="$tests/Point/Metric/@High">
      <term name="±">the range that holds the true mean, with 95% confidence</term>
    </xsl:if>
    <xsl:if test="$tests/Baseline"><term name="baseline">the stored result that this one is compared with</term></xsl:if>
    <xsl:if test="$flushed">
      <term name="flush">a request to make earlier writes safe from a power cut</term>
    </xsl:if>
    <xsl:if test="$flushed and $blocks"><term name="commit">a write and its flush together</term></xsl:if>
    <xsl:if test="$some/Metric[@Name = 'trim.iops']/@Value &gt; 0">
      <term name="trim">a request that tells the storage to forget some data</term>
    </xsl:if>
    <xsl:if test="$timed and $own/Load/@OpenLoop = 'true'">
      <term name="response">latency from when a request was due, with its wait in line</term>
      <xsl:if test="$own/Load[@Scenarios or not(@OpenLoop = 'true')] or $flushed">
        <term name="service">latency from when a request was sent to the storage</term>
      </xsl:if>
    </xsl:if>
    <xsl:if test="$own/Rank"><term name="rank">one process of a test on many hosts</term></xsl:if>
    <xsl:if test="$own/Rank/@Straggler = 'true' or $subjects/*[@Id = 'straggler']/@Status = 'suspect'">
      <term name="straggler">a target or host that is far slower than its peers</term>
    </xsl:if>
    <xsl:if test="$some/@Trust = 'suspect'">
      <term name="suspect">real figures, which something besides the storage may have shaped</term>
    </xsl:if>
    <xsl:if test="$some/@Trust = 'invalid'">
      <term name="invalid">figures that do not describe the storage</term>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
