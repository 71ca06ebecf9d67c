<?xml version="1.0" encoding="UTF-8"?>
<!-- The operations of a run, for reports to loop over. A result lists them in the names of its
     metrics, as TARGET.OPERATION.ios or TARGET.OPERATION.count. Comes with parts.xsl.

     A `prefix` is a target's name and a dot, or empty for the whole run. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r">

  <!-- The operations that are shown in a way of their own, in the order of reports. Any other
       needs no row.
         count, rate   its metrics for how many, and for how many a second
         transfer      the metrics that name no operation cover it
         follows       it comes of writes, and is no work in itself
         no-bytes      it has no throughput
         never-due     it is timed from its issue, even where I/O is timed from when it was due
         only-with     without that other operation, its figures merely repeat those of writes
         awaited       it is what a program waits for, so its latency is the run's headline
         tile          its figure among the page's headline figures
         colour        of its lines, in every chart -->
  <xsl:variable name="r:known-operations-tree">
    <op count="ios" rate="iops" colour="1" transfer="">read</op>
    <op count="ios" rate="iops" colour="2" transfer="">write</op>
    <op count="ios" rate="iops" colour="3" follows="" no-bytes="" never-due="" tile="p99">flush</op>
    <op count="ios" rate="iops" colour="5" follows="" no-bytes="" only-with="flush"
        awaited="">commit</op>
    <op count="ios" rate="iops" colour="4" plural="trims" tile="iops">trim</op>
  </xsl:variable>
  <xsl:variable name="r:known-operations" select="exsl:node-set($r:known-operations-tree)/op"/>

  <!-- The row for a name, or no node. -->
  <func:function name="r:known">
    <xsl:param name="name"/>
    <func:result select="$r:known-operations[. = $name]"/>
  </func:function>

  <!-- The operations that some Metric elements list, as " read write stat ". Only a target's
       metrics tell: commit.ios may be those of a target that is named commit. -->
  <func:function name="r:operation-names">
    <xsl:param name="metrics"/>
    <xsl:variable name="names">
      <xsl:for-each select="$metrics/@Name[substring-after(substring-after(., '.'), '.') = 'ios'
          or substring-after(substring-after(., '.'), '.') = 'count']">
        <name><xsl:value-of select="substring-before(substring-after(., '.'), '.')"/></name>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="concat(' ', f:join(set:distinct(exsl:node-set($names)/name), ' '), ' ')"/>
  </func:function>

  <!-- An op element, as in the table above, for each operation that has metrics under a prefix.
       The whole run has none for an operation that shares its name with a target. -->
  <func:function name="r:operations">
    <xsl:param name="summary"/>
    <xsl:param name="prefix" select="''"/>
    <xsl:variable name="names" select="r:operation-names($summary[not($prefix)]/Metric
        | r:metrics-like($summary[$prefix], $prefix)[starts-with(@Name, $prefix)])"/>
    <xsl:variable name="list">
      <xsl:copy-of select="$r:known-operations[contains($names, concat(' ', ., ' '))]"/>
      <xsl:for-each select="str:tokenize($names)[not(. = $r:known-operations)]">
        <xsl:variable name="own" select="concat($prefix, ., '.')"/>
        <xsl:variable name="counted" select="r:value($summary, concat($own, 'count'))"/>
        <xsl:variable name="rate" select="f:if($counted, 'ops', 'iops')"/>
        <op count="{f:if($counted, 'count', 'ios')}" rate="{$rate}" tile="{$rate}"
            plural="{.} operations">
          <xsl:if test="not(r:value($summary, concat($own, 'mibps')) &gt; 0)">
            <xsl:attribute name="no-bytes"/>
          </xsl:if>
          <xsl:value-of select="."/>
        </op>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="exsl:node-set($list)/op[$prefix or not(. = $summary/Load/@Name)]"/>
  </func:function>

  <!-- Whether an operation was done, and has figures of its own. -->
  <func:function name="r:did">
    <xsl:param name="summary"/>
    <xsl:param name="prefix"/>
    <xsl:param name="operation"/>
    <xsl:variable name="other" select="r:known($operation)/@only-with"/>
    <func:result select="(r:value($summary, concat($prefix, $operation, '.ios')) &gt; 0
            or r:value($summary, concat($prefix, $operation, '.count')) &gt; 0)
        and (not($other) or r:value($summary, concat($prefix, $other, '.ios')))"/>
  </func:function>

  <func:function name="r:operations-done">
    <xsl:param name="summary"/>
    <xsl:param name="prefix" select="''"/>
    <func:result select="r:operations($summary, $prefix)[r:did($summary, $prefix, .)]"/>
  </func:function>

  <!-- Where nothing was read or written, the operation whose figures stand in for those of I/O.
       Otherwise no node. -->
  <func:function name="r:lead-operation">
    <xsl:param name="summary"/>
    <xsl:param name="prefix" select="''"/>
    <xsl:choose>
      <xsl:when test="r:value($summary, concat($prefix, 'ios')) &gt; 0">
        <func:result select="/.."/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="r:operations-done($summary, $prefix)[not(@transfer or @follows)][1]"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The same for runs that are shown side by side: the first one's, if none read or wrote. -->
  <func:function name="r:shared-lead">
    <xsl:param name="chosen"/>
    <func:result select="r:lead-operation($chosen[1])[not(r:value($chosen, 'ios') &gt; 0)]"/>
  </func:function>

  <!-- The operation that a program waits for, if the run timed one. Otherwise no node. -->
  <func:function name="r:awaited-operation">
    <xsl:param name="summary"/>
    <func:result select="$r:known-operations[@awaited][r:value($summary, concat(@only-with, '.ios'))]
        [r:value($summary, concat(., '.mean'))][not(. = $summary/Load/@Name)]"/>
  </func:function>

  <!-- The name of an operation's metric, such as trim.p99; without an operation, the bare one. -->
  <func:function name="r:metric-of">
    <xsl:param name="operation"/>
    <xsl:param name="measure"/>
    <func:result select="concat($operation, substring('.', 1, count($operation)), $measure)"/>
  </func:function>

  <!-- The same for its rate: trim.iops, stat.ops, or iops. -->
  <func:function name="r:rate-of">
    <xsl:param name="operation"/>
    <func:result select="r:metric-of($operation, f:or($operation/@rate, 'iops'))"/>
  </func:function>
</xsl:stylesheet>
