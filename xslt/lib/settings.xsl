<?xml version="1.0" encoding="UTF-8"?>
<!-- The settings that a target ran with. A result records them on its Load; for one of release 1.0
     or of Windows they are worked out from the profile and the run's varied values. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl f r">

  <!-- An element with the attributes BlockBytes, WritePercent, RandomPercent, Threads and
       RequestCount, of which those that cannot be known are empty or absent; or no node. `number`
       is the position of the Load in its Summary. -->
  <func:function name="r:settings">
    <xsl:param name="load"/>
    <xsl:param name="number"/>
    <xsl:choose>
      <xsl:when test="not($load) or $load/@Threads"><func:result select="$load"/></xsl:when>
      <xsl:otherwise>
        <xsl:variable name="targets" select="r:span($load/../@Span)/Targets"/>
        <!-- Windows' rows tell only their path, so a path that is listed twice has one Load. -->
        <xsl:variable name="target" select="$targets[not($load/../@Run)]/Target[$number]
            | $targets[$load/../@Run]/Target[Path = $load/@Path][last() = 1]"/>
        <xsl:variable name="tree">
          <xsl:apply-templates select="$target[BlockSize]" mode="r:settings">
            <xsl:with-param name="load" select="$load"/>
          </xsl:apply-templates>
        </xsl:variable>
        <func:result select="exsl:node-set($tree)/*"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- Whether a varied key reaches a Load's target. A key is only varied in time spans that have
       what it names, so a name that is no target's is the time span's. Several results in one
       report put "result 1, " before that. -->
  <func:function name="r:reaches">
    <xsl:param name="key"/>
    <xsl:param name="load"/>
    <xsl:variable name="first" select="substring-before($key, '.')"/>
    <xsl:variable name="second" select="substring-before(substring-after($key, '.'), '.')"/>
    <func:result select="$first != 'span' and (r:is-name($second) and $second = $load/@Name
        or not(r:is-name($second)) and ($first = $load/@Name or not($load/../Load/@Name = $first)
            or contains(concat(', ', $load/../@Name, ','), concat(', ', $first, ','))))"/>
  </func:function>

  <!-- Names begin with a small letter, and elements with a capital. -->
  <func:function name="r:is-name">
    <xsl:param name="word"/>
    <func:result select="$word and contains('abcdefghijklmnopqrstuvwxyz', substring($word, 1, 1))"/>
  </func:function>

  <!-- The last of some Setting elements that is of this element, or else what the profile states.
       Empty where the element is left out. -->
  <func:function name="r:in-force">
    <xsl:param name="settings"/>
    <xsl:param name="owner"/>
    <xsl:param name="element"/>
    <xsl:variable name="varied"
        select="$settings[contains(concat('.', @Key, ' '), concat('.', $element, ' '))][last()]"/>
    <func:result select="string(($varied/@Value | $owner[not($varied)]/*[name() = $element])
        [. != 'none'])"/>
  </func:function>

  <xsl:template match="Target" mode="r:settings">
    <xsl:param name="load"/>
    <xsl:variable name="all" select="$load/../Setting"/>
    <xsl:variable name="own" select="$all[r:reaches(@Key, $load)]"/>
    <xsl:variable name="pool" select="r:in-force($all, ../.., 'ThreadCount')"/>
    <xsl:variable name="queue"
        select="r:in-force($all[contains(concat('.', @Key), '.span.')], ../.., 'RequestCount')"/>
    <xsl:variable name="chosen" select="count(ThreadTargets/ThreadTarget)"/>
    <settings
        BlockBytes="{f:if(not(BlockSizes or $own[contains(@Key, 'BlockSizes')]),
            r:in-force($own, ., 'BlockSize'))}"
        WritePercent="{r:in-force($own, ., 'WriteRatio')}"
        RandomPercent="{f:or(r:in-force($own, ., 'RandomRatio'),
            f:if(r:in-force($own, ., 'Random'), 100, 0))}"
        Threads="{f:if($pool &gt; 0, f:if($chosen, f:min($chosen, $pool), $pool),
            r:in-force($own, ., 'ThreadsPerFile'))}"
        RequestCount="{f:if($pool &gt; 0 and $queue &gt; 0, $queue,
            r:in-force($own, ., 'RequestCount'))}"/>
  </xsl:template>
</xsl:stylesheet>
