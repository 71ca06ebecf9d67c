<?xml version="1.0" encoding="UTF-8"?>
<!-- What a comparison says across its time spans: one table of workloads against points, and the
     storage behind each point. The tables are trees as in tables.xsl. Needs facts.xsl and
     summaries.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r">

  <!-- Workloads against points -->

  <xsl:key name="r:same-points" match="/Results/Experiment[@Kind = 'comparison'][Point[2]]"
      use="concat(count(Point), ' ', Point[1]/@Label, ' ', Point[last()]/@Label)"/>

  <func:function name="r:with-same-points">
    <xsl:param name="experiment"/>
    <xsl:variable name="labels" select="f:join($experiment/Point/@Label, $nl)"/>
    <func:result select="key('r:same-points', concat(count($experiment/Point), ' ',
            $experiment/Point[1]/@Label, ' ', $experiment/Point[last()]/@Label))
        [f:join(Point/@Label, $nl) = $labels]"/>
  </func:function>

  <!-- The experiments of the table: the first few that compare the same points. There are none if
       the table would be too wide to read either way round. -->
  <xsl:variable name="r:compared-or-too-many" select="r:with-same-points(
      $experiments[@Kind = 'comparison'][position() &lt;= 16][r:with-same-points(.)[2]][1])"/>
  <xsl:variable name="r:compared" select="$r:compared-or-too-many[not(Point[13]) or last() &lt;= 6]"/>

  <!-- It opens the report, so it has the verdicts of all time spans, in the table or not. -->
  <func:function name="r:overview-title">
    <xsl:variable name="failed" select="$experiments[@Verdict = 'fail']/@Name"/>
    <xsl:variable name="undecided" select="$experiments[@Verdict = 'inconclusive']/@Name"/>
    <func:result select="concat(f:plural(count($r:compared), 'workload'), f:if(r:overview-unit(),
            concat(', in ', r:overview-unit(), f:if(r:overview-unit() = 'MB/s', ' (millions of bytes a second)')),
            concat(', each with ', f:some(r:title($r:compared[1]/Point), 4))),
        '.', f:if($failed, concat(' Failed in ', f:some($failed, 4), '.')),
        f:if($undecided, concat(' Inconclusive in ', f:some($undecided, 4), '.')))"/>
  </func:function>

  <!-- A figure, and all that a reader must know before taking it for better or worse. -->
  <xsl:template match="Point" mode="r:overview-cell">
    <xsl:param name="metric"/>
    <xsl:variable name="figure" select="Metric[@Name = $metric]"/>
    <xsl:variable name="change" select="Change[@Name = $metric][not(r:overview-unit())]"/>
    <xsl:variable name="other" select="../Point[@Id = current()/@Against]"/>
    <xsl:variable name="doubt" select="f:if(@Trust = 'invalid' or $other/@Trust = 'invalid', 'void',
        f:if(not($change/@Low), 'no interval',
        f:if($change/@Low &lt;= 0 and $change/@High &gt;= 0, 'within noise')))"/>
    <xsl:variable name="remarks" select="r:list(concat(
        f:if($change, f:if($doubt = 'void', ', not comparable',
            concat(', ', r:gap($change), f:if($doubt, concat(', ', $doubt))))),
        f:if($figure and @Trust != 'ok' and (@Trust = 'invalid' or $r:compared/Point/@Trust != @Trust), concat(', ',
            f:if(@Trust = 'invalid', 'INVALID', translate(@Trust, '-', ' ')))),
        f:if($metric = ../@Metric or r:overview-unit(), concat(f:if(@Verdict = 'fail', ', FAIL'),
            f:if(@Verdict = 'inconclusive', ', inconclusive')))))"/>
    <cell left="">
      <xsl:value-of select="concat(
          f:if($figure, r:estimate($figure, r:overview-unit()), f:if(@Runs = 0, 'not run', $none)),
          f:if(r:margin($figure), concat(' ', r:margin($figure))),
          f:if($remarks, concat(' (', $remarks, ')')))"/>
    </cell>
  </xsl:template>

  <!-- What sets a workload of the table apart from the others: "1 MiB sequential, queue depth 8".
       Empty unless it has one target, and the report has read the profile. -->
  <func:function name="r:distinction">
    <xsl:param name="experiment"/>
    <xsl:variable name="texts">
      <xsl:for-each select="$r:compared">
        <xsl:variable name="target" select="r:span(@Span)/Targets[not(Target[2])]/Target"/>
        <text span="{@Span}"><xsl:if test="$target"><xsl:value-of select="concat(', ', r:workload($target), ',')"/></xsl:if></text>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="all" select="exsl:node-set($texts)/text"/>
    <xsl:variable name="own">
      <xsl:for-each select="str:split($all[@span = $experiment/@Span], ', ')">
        <xsl:variable name="trait" select="concat(', ', ., f:if(position() != last(), ','))"/>
        <xsl:value-of select="f:if($all[not(contains(., $trait))], substring($trait, 1, string-length($trait) - 1))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="r:list($own)"/>
  </func:function>

  <!-- A row for the rate and the latency of each workload. Many points become the rows instead. With
       an OverviewUnit each workload has one row, of its throughput. -->
  <xsl:template name="r:overview-table">
    <xsl:variable name="points" select="$r:compared[1]/Point"/>
    <xsl:variable name="figures"
        select="$r:compared/@*[name() = 'Metric' or name() = 'LatencyMetric' and . != ../@Metric]"/>
    <table>
      <xsl:choose>
        <xsl:when test="r:overview-unit()">
          <row>
            <cell left="">Workload</cell>
            <xsl:for-each select="$points"><cell left=""><xsl:value-of select="r:title(.)"/></cell></xsl:for-each>
          </row>
          <xsl:variable name="told">
            <xsl:for-each select="$r:compared"><text><xsl:value-of select="r:distinction(.)"/></text></xsl:for-each>
          </xsl:variable>
          <xsl:variable name="alike"
              select="count(set:distinct(exsl:node-set($told)/text[string()])) &lt; count($r:compared)"/>
          <xsl:for-each select="$r:compared">
            <row>
              <cell left=""><xsl:value-of select="f:if($alike, concat(@Name, f:if(r:distinction(.), ': '), r:distinction(.)), r:distinction(.))"/></cell>
              <xsl:apply-templates select="Point" mode="r:overview-cell">
                <xsl:with-param name="metric" select="'mibps'"/>
              </xsl:apply-templates>
            </row>
          </xsl:for-each>
        </xsl:when>
        <xsl:when test="$points[7] and count($points) &gt; count($figures)">
          <row>
            <cell left="">Point</cell>
            <xsl:for-each select="$figures">
              <cell left=""><xsl:value-of select="concat(../@Name, ', ', r:metric-noun(.))"/></cell>
            </xsl:for-each>
          </row>
          <xsl:for-each select="$points">
            <xsl:variable name="at" select="position()"/>
            <row>
              <cell left=""><xsl:value-of select="r:title(.)"/></cell>
              <xsl:for-each select="$figures">
                <xsl:apply-templates select="../Point[$at]" mode="r:overview-cell">
                  <xsl:with-param name="metric" select="string()"/>
                </xsl:apply-templates>
              </xsl:for-each>
            </row>
          </xsl:for-each>
        </xsl:when>
        <xsl:otherwise>
          <row>
            <cell left="">Workload</cell><cell left="">Metric</cell>
            <xsl:for-each select="$points">
              <cell left=""><xsl:value-of select="r:title(.)"/></cell>
            </xsl:for-each>
          </row>
          <xsl:for-each select="$figures">
            <row>
              <cell left=""><xsl:value-of select="../@Name"/></cell>
              <cell left=""><xsl:value-of select="r:metric-noun(.)"/></cell>
              <xsl:apply-templates select="../Point" mode="r:overview-cell">
                <xsl:with-param name="metric" select="string()"/>
              </xsl:apply-templates>
            </row>
          </xsl:for-each>
        </xsl:otherwise>
      </xsl:choose>
    </table>
  </xsl:template>

  <!-- Those of some experiments that have more to say than a table in an OverviewUnit does. -->
  <func:function name="r:beyond-overview">
    <xsl:param name="tests"/>
    <func:result select="set:difference($tests,
        $r:compared[r:overview-unit()][@Verdict = 'none'][not(Note or Baseline or TargetTable)])"/>
  </func:function>

  <!-- How to read that table, and what it leaves out, as a note element for each sentence. -->
  <xsl:template name="r:overview-notes">
    <xsl:variable name="against" select="set:distinct($r:compared/Point[Change][not(r:overview-unit())]/@Against)"/>
    <xsl:variable name="others" select="set:difference($experiments, $r:compared)/@Name
        | $runs/Summary[not(key('r:experiment', @Span))]/@Name"/>
    <xsl:if test="$against">
      <note>
        <xsl:value-of select="concat('Changes are from ',
            f:if($against[2], 'what the table of each time span compares with',
            f:if($against = 'baseline', 'the baseline', r:title($against/../../Point[@Id = $against]))),
            '.')"/>
      </note>
    </xsl:if>
    <xsl:if test="$r:compared/Point/Metric/@High and not($f:for-people)"><note>± gives the 95% interval.</note></xsl:if>
    <xsl:if test="$r:compared/Point/@Runs = 1 and not(r:overview-unit())">
      <note>One run has no interval, so its change may be noise: add --repeat 5.</note>
    </xsl:if>
    <xsl:if test="$r:compared/@Complete = 'false'">
      <note>The batch ended before its last run.</note>
    </xsl:if>
    <xsl:if test="$others">
      <note>
        <xsl:value-of select="concat('Not in this table, since they have other points: ',
            f:some($others, 8), '.')"/>
      </note>
    </xsl:if>
  </xsl:template>

  <!-- The storage of each point -->

  <!-- The first run of each point, where something is varied that can lead to other storage. -->
  <xsl:variable name="r:placed-tree">
    <xsl:for-each select="$runs/Summary[@Round = 1][Setting[r:chooses-storage(@Key)]]">
      <xsl:sort select="@Span" data-type="number"/>
      <xsl:sort select="@Point" data-type="number"/>
      <xsl:variable name="settings" select="Setting[r:chooses-storage(@Key)]"/>
      <xsl:variable name="point" select="r:point(.)"/>
      <entry name="{f:join($settings/@Value)}" run="{generate-id(..)}"
          label="{f:if($point and not($point/../Axis[2]), r:title($point), f:join($settings/@Value))}"/>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="r:placed" select="exsl:node-set($r:placed-tree)"/>

  <func:function name="r:chooses-storage">
    <xsl:param name="key"/>
    <func:result select="$key = 'Variant' or contains(concat('.', $key, ' '), '.Path ')"/>
  </func:function>

  <!-- A row for each volume of each point and, unless `brief`, for each device below. -->
  <xsl:template name="r:storage-table">
    <xsl:param name="brief" select="false()"/>
    <xsl:if test="$r:placed/entry">
      <table>
        <row><cell left="">Point</cell><cell left="">Path or device</cell><cell left="">Storage</cell></row>
        <xsl:for-each select="set:distinct($r:placed/entry/@name)">
          <xsl:variable name="label" select="../@label"/>
          <xsl:variable name="facts">
            <xsl:for-each select="key('r:entry', .)">
              <xsl:variable name="storage" select="r:find('r:by-id', @run)/Summary/Storage"/>
              <xsl:apply-templates select="$storage[not($brief)]" mode="facts"/>
              <xsl:apply-templates select="$storage[$brief]/Volume" mode="r:brief-fact"/>
            </xsl:for-each>
          </xsl:variable>
          <xsl:variable name="names" select="set:distinct(exsl:node-set($facts)/fact/@name)"/>
          <xsl:for-each select="$names | self::node()[not($names)]">
            <row>
              <cell left=""><xsl:value-of select="$label"/></cell>
              <cell left=""><xsl:value-of select="f:if($names, ., $none)"/></cell>
              <cell left=""><xsl:value-of select="f:if($names, .., 'not recorded')"/></cell>
            </row>
          </xsl:for-each>
        </xsl:for-each>
      </table>
    </xsl:if>
  </xsl:template>

  <!-- The devices are those of the whole run, so only a lone volume can claim their models. -->
  <xsl:template match="Volume" mode="r:brief-fact">
    <fact name="{f:some(set:distinct(Holds/@Path), 2)}">
      <xsl:value-of select="r:list(concat(r:item(f:or(@FileSystem, @Kind)), r:item(@Source, 'from '),
          r:item(f:some(set:distinct(parent::*[not(Volume[2])]/Device/@Model), 2)),
          r:array-state(.)))"/>
    </fact>
  </xsl:template>
</xsl:stylesheet>
