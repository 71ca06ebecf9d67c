<?xml version="1.0" encoding="UTF-8"?>
<!-- A comment for a pull request, in GitHub's Markdown: the verdict and advice, a table, and what
     casts doubt on them. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl set str f r x m">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/facts.xsl"/>
  <xsl:include href="lib/comparison.xsl"/>
  <xsl:include href="lib/lead.xsl"/>
  <xsl:include href="lib/many.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><CpuUtilization><Average/></CpuUtilization><Latency/>
      <Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile>
      <Description/><OverviewUnit/><Variants/>
      <TimeSpans><TimeSpan if="not(preceding-sibling::*[16])"/><TimeSpan children="none"/></TimeSpans>
    </Profile>
    <Experiment/><Survey/><Warnings/>
    <TimeSpan>
      <Summary>
        <Metric if="contains(../@Backend, 'files')"
            measures="count ops bytes mibps mean p50 p99 max errors seconds"/>
        <Metric measures="ios count iops ops mibps mean p50 p99 max errors"/>
        <Check if="@Status != 'ok'"/><Failure/><OutageNote/><Setting/><Power/><Rank/><File/><Load children="none"/>
        <Storage if="../@Round = 1 and ../Setting"><Volume/><Device children="none"/></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <xsl:variable name="f:for-people" select="true()"/>
  <xsl:variable name="subjects" select="$experiments | $plain-runs"/>

  <!-- A comment may hold 65,536 characters; this leaves room for a few words around the report. -->
  <xsl:variable name="most-characters" select="60000"/>
  <xsl:variable name="longest-text" select="2000"/>
  <xsl:variable name="most-rows" select="100"/>

  <xsl:variable name="marks-tree">
    <xsl:for-each select="str:tokenize('\`*_[]&lt;&gt;|&amp;~#$@', '')">
      <mark from="{.}" to="\{.}"/>
    </xsl:for-each>
    <!-- These would make a link of the text around them. -->
    <mark from="://" to="\://"/>
    <mark from="www." to="www\."/>
  </xsl:variable>
  <xsl:variable name="marks" select="exsl:node-set($marks-tree)/mark"/>

  <func:function name="x:clipped">
    <xsl:param name="text"/>
    <func:result select="concat(substring(f:one-line($text), 1, $longest-text),
        f:if(string-length($text) &gt; $longest-text, '…'))"/>
  </func:function>

  <!-- GitHub finds mentions, references and emoji after it has taken the backslashes out, but never
       in code. -->
  <func:function name="x:needs-code">
    <xsl:param name="text"/>
    <func:result select="contains($text, '@') or contains($text, '#')
        or contains(translate($text, 'GH', 'gh'), 'gh-')
        or contains(substring-after($text, ':'), ':')"/>
  </func:function>

  <!-- What cannot be inside such code, set apart by line ends. -->
  <xsl:variable name="breaks-tree">
    <xsl:for-each select="str:tokenize(' `|', '')">
      <mark from="{.}" to="&#10;{.}&#10;"/>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="breaks" select="exsl:node-set($breaks-tree)/mark"/>

  <!-- Text that stays text anywhere but at the start of a line. -->
  <func:function name="x:text">
    <xsl:param name="text"/>
    <xsl:variable name="line" select="x:clipped($text)"/>
    <xsl:variable name="marked">
      <xsl:choose>
        <xsl:when test="x:needs-code($line)">
          <xsl:for-each
              select="str:tokenize(string(str:replace($line, $breaks/@from, $breaks/@to)), $nl)">
            <xsl:value-of select="f:if(x:needs-code(.), concat('`', ., '`'),
                str:replace(string(), $marks/@from, $marks/@to))"/>
          </xsl:for-each>
        </xsl:when>
        <xsl:otherwise>
          <xsl:value-of select="str:replace($line, $marks/@from, $marks/@to)"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="string($marked)"/>
  </func:function>

  <func:function name="x:paragraph">
    <xsl:param name="lead"/>
    <xsl:param name="text"/>
    <func:result select="f:if(string($text),
        concat($nl, '**', $lead, ':** ', x:text($text), $nl))"/>
  </func:function>

  <xsl:template match="/Results">
    <xsl:variable name="state" select="r:state(r:most-pressing($subjects))"/>
    <xsl:variable name="sign" select="f:if($state = 'broken' or $state = 'fail', '❌',
        f:if($state = 'inconclusive', '❔', f:if($state = 'invalid' or $state = 'memory' or $state = 'stopped'
            or r:lacks-spans($subjects), '⚠️', f:if($state = 'pass', '✅'))))"/>
    <xsl:variable name="opening">
      <xsl:value-of select="concat('## Storage benchmark',
          f:if(string(System/ComputerName), concat(' on ', x:text(System/ComputerName))), $nl,
          x:paragraph(f:if($sign, concat($sign, ' Verdict'), 'Result'), r:headline($subjects)),
          x:paragraph('Advice', r:advice($subjects)),
          x:paragraph('Label', System/Label), x:paragraph('Test', r:extent()),
          x:paragraph('Profile, as written', normalize-space(Profile/Description)),
          x:paragraph('Variants', f:join(System/Variant)))"/>
      <xsl:if test="not($spans[2] or $spans/Targets/Target[2]) and $spans/Targets/Target">
        <xsl:value-of select="x:paragraph('Workload', r:workload($spans/Targets/Target))"/>
      </xsl:if>
      <xsl:value-of select="x:paragraph('Full load', r:full-loads())"/>
      <xsl:for-each select="r:outage-notes($summaries)">
        <xsl:value-of select="x:paragraph('Outages', .)"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="closing"><xsl:call-template name="closing"/></xsl:variable>
    <xsl:variable name="ending" select="x:cut($closing, $most-characters div 3)"/>
    <xsl:variable name="body">
      <xsl:call-template name="fit">
        <xsl:with-param name="room"
            select="$most-characters - string-length($opening) - string-length($ending)"/>
        <!-- No row is shorter than 30 characters. -->
        <xsl:with-param name="rows"
            select="f:min($most-rows, floor($most-characters div 30 div count($experiments)))"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="terms">
      <xsl:for-each select="r:terms-in(concat($opening, $body, $ending))">
        <xsl:value-of select="concat(f:if(position() = 1, concat($nl, '**Terms:** '), '; '), @name, ': ', .,
            f:if(position() = last(), concat('.', $nl)))"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat($opening, $body, $terms, $ending)"/>
  </xsl:template>

  <!-- The time spans, with as many rows in each table as there is room for. If there is none for
       their answers either, the worst verdicts come first and the rest is cut. -->
  <xsl:template name="fit">
    <xsl:param name="room"/>
    <xsl:param name="rows"/>
    <xsl:variable name="text">
      <xsl:if test="$r:compared">
        <xsl:call-template name="overview"><xsl:with-param name="rows" select="$rows"/></xsl:call-template>
        <xsl:call-template name="storage"><xsl:with-param name="rows" select="$rows"/></xsl:call-template>
      </xsl:if>
      <xsl:apply-templates select="r:beyond-overview($experiments)">
        <xsl:sort select="($rows = 0) * (2 * (@Verdict = 'fail') + (@Verdict = 'inconclusive'))"
            data-type="number" order="descending"/>
        <xsl:with-param name="rows" select="$rows"/>
      </xsl:apply-templates>
      <xsl:if test="not($r:compared)">
        <xsl:call-template name="storage"><xsl:with-param name="rows" select="$rows"/></xsl:call-template>
      </xsl:if>
      <xsl:if test="$plain-runs">
        <xsl:call-template name="plain-runs">
          <xsl:with-param name="rows" select="$rows"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:choose>
      <xsl:when test="$rows &gt; 0 and string-length($text) &gt; $room">
        <xsl:call-template name="fit">
          <xsl:with-param name="room" select="$room"/>
          <xsl:with-param name="rows" select="floor($rows div 2)"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="x:cut($text, $room)"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The whole lines that fit, and a note if that is not all. -->
  <func:function name="x:cut">
    <xsl:param name="text"/>
    <xsl:param name="room"/>
    <xsl:variable name="head" select="substring($text, 1, $room)"/>
    <xsl:variable name="partial" select="str:tokenize(concat($head, '.'), $nl)[last()]"/>
    <func:result select="f:if(string-length($text) &lt;= $room, $head, concat(
        substring($head, 1, string-length($head) + 1 - string-length($partial)), $nl,
        'More is left out, to fit a comment. The text report has it all.', $nl))"/>
  </func:function>

  <xsl:template match="/Results[Survey and not(Experiment)]" priority="1">
    <xsl:variable name="parts">
      <xsl:call-template name="r:survey-table"/>
      <xsl:call-template name="r:survey-other-figures"/>
      <xsl:call-template name="r:survey-findings"/>
    </xsl:variable>
    <xsl:value-of select="concat('## Storage survey on ', x:text(System/ComputerName), $nl,
        x:paragraph('Verdict', Survey/Headline), x:paragraph('Advice', Survey/Advice),
        x:paragraph('Storage', r:survey-subject()))"/>
    <xsl:apply-templates select="exsl:node-set($parts)/table">
      <xsl:with-param name="rows" select="$most-rows"/>
    </xsl:apply-templates>
    <xsl:for-each select="exsl:node-set($parts)/fact">
      <xsl:value-of select="x:paragraph(@name, normalize-space())"/>
    </xsl:for-each>
    <xsl:call-template name="closing"/>
  </xsl:template>

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:variable name="parts">
      <xsl:call-template name="m:parts">
        <xsl:with-param name="rows" select="$most-rows"/>
        <xsl:with-param name="wide" select="6"/>
        <xsl:with-param name="sections" select="8"/>
        <xsl:with-param name="latest" select="5"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="body">
      <xsl:for-each select="exsl:node-set($parts)/*[not(self::charts)]">
        <xsl:choose>
          <xsl:when test="self::heading"><xsl:value-of select="concat($nl, '### ', x:text(.), $nl)"/></xsl:when>
          <xsl:when test="@title">
            <xsl:value-of select="concat($nl, '**', x:text(@title), '.** ', x:text(self::step), $nl)"/>
          </xsl:when>
          <xsl:when test="not(self::table)"><xsl:value-of select="concat($nl, x:text(.), $nl)"/></xsl:when>
        </xsl:choose>
        <xsl:apply-templates select="self::table | table">
          <xsl:with-param name="rows" select="$most-rows"/>
        </xsl:apply-templates>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat('## Storage benchmark', $nl, x:paragraph(f:if(Collection/Unreadable
            or Collection/@Verdict = 'fail', '❌ Verdict', f:if(Collection/@Verdict = 'inconclusive', '❔ Verdict',
            f:if(Collection/@Verdict = 'pass', '✅ Verdict', 'Result'))), Collection/Headline),
        x:cut($body, $most-characters - $longest-text), $nl, $m:footer, $nl)"/>
  </xsl:template>

  <xsl:template name="closing">
    <xsl:if test="$summaries and not($r:survey)">
      <xsl:value-of select="x:paragraph('Trust', r:plain-trust($summaries))"/>
      <xsl:call-template name="concerns"/>
    </xsl:if>
    <xsl:for-each select="$r:warnings[position() &lt;= $most-rows]">
      <xsl:value-of select="x:paragraph('Warning', .)"/>
    </xsl:for-each>
    <xsl:for-each select="System/CommandLine[position() &lt;= $most-rows]">
      <xsl:value-of select="concat(f:if(position() = 1, concat($nl, '**Command:**', $nl, $nl)),
          '    ', r:command(.), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="overview">
    <xsl:param name="rows"/>
    <xsl:variable name="parts">
      <xsl:call-template name="r:overview-table"/><xsl:call-template name="r:overview-notes"/>
    </xsl:variable>
    <xsl:value-of select="x:paragraph('Comparison', r:overview-title())"/>
    <xsl:apply-templates select="exsl:node-set($parts)/table">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
    <xsl:value-of select="x:paragraph('Note', f:join(exsl:node-set($parts)/note, ' '))"/>
  </xsl:template>

  <!-- Every point in brief is worth more than the first few in full. -->
  <xsl:template name="storage">
    <xsl:param name="rows"/>
    <xsl:variable name="table">
      <xsl:call-template name="r:storage-table">
        <xsl:with-param name="brief"
            select="count(set:distinct($r:placed/entry/@name)) * 12 &gt; $rows"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($table)/table">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template name="plain-runs">
    <xsl:param name="rows"/>
    <xsl:value-of select="concat(f:if($experiments, concat($nl, '### Other time spans', $nl)),
        x:paragraph('Figures', r:plain-detail()))"/>
    <xsl:variable name="table">
      <xsl:if test="$rows &gt; 0 and $plain-runs/@Seconds &gt; 0">
        <xsl:call-template name="r:fitted-runs-table">
          <xsl:with-param name="chosen" select="$plain-runs"/>
          <xsl:with-param name="most" select="$rows"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($table)/table">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
    <xsl:apply-templates select="r:hosts-run($plain-runs)">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template match="Experiment">
    <xsl:param name="rows"/>
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <break/>
    <xsl:value-of select="concat(f:if($r:many-spans, concat($nl, '### ', x:text(@Name), $nl)),
        f:if($subjects[2], x:paragraph(f:if(@Verdict = 'none', 'Result', x:verdict(@Verdict)), Answer),
            x:paragraph('Figures', r:detail(.))))"/>
    <xsl:for-each select="Note"><xsl:value-of select="x:paragraph('Note', .)"/></xsl:for-each>
    <xsl:for-each select="$own[Failure][last()]">
      <xsl:value-of select="x:paragraph('Error', r:ending(.))"/>
    </xsl:for-each>
    <!-- The verdict has named a lone limit. -->
    <xsl:for-each select="Requirement[last() &gt; 1]">
      <xsl:value-of select="concat(f:if(position() = 1, $nl), '- ', x:verdict(@Verdict), ': ',
          x:text(.), $nl)"/>
    </xsl:for-each>
    <xsl:variable name="tables">
      <xsl:if test="Baseline/Difference"><xsl:call-template name="differences-table"/></xsl:if>
      <xsl:call-template name="points-table">
        <xsl:with-param name="rows"
            select="Table/Row[$rows &gt; 0 and (last() &lt;= $rows or @Brief = 'true')]"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($tables)/table[row[2]]">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
    <xsl:variable name="targets">
      <xsl:call-template name="r:targets-table">
        <xsl:with-param name="most" select="$rows"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:apply-templates select="exsl:node-set($targets)/table">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
    <xsl:for-each select="r:scenario-example(.)[$rows &gt; 0]">
      <xsl:variable name="scenarios">
        <xsl:call-template name="r:scenario-tables">
          <xsl:with-param name="chosen" select="."/>
          <xsl:with-param name="most" select="$rows"/>
        </xsl:call-template>
      </xsl:variable>
      <xsl:value-of select="concat($nl, '**', x:text(r:example-title(.)), ':**', $nl)"/>
      <xsl:apply-templates select="exsl:node-set($scenarios)/table">
        <xsl:with-param name="rows" select="$rows"/>
      </xsl:apply-templates>
    </xsl:for-each>
    <xsl:apply-templates select="r:hosts-run($own)">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
  </xsl:template>

  <func:function name="x:verdict">
    <xsl:param name="verdict"/>
    <func:result select="f:if($verdict = 'pass', '✅ Pass',
        f:if($verdict = 'fail', '❌ Fail', '❔ Inconclusive'))"/>
  </func:function>

  <xsl:template match="Summary">
    <xsl:param name="rows"/>
    <xsl:variable name="table">
      <xsl:call-template name="hosts-table">
        <xsl:with-param name="most" select="$rows"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:value-of select="x:paragraph('Hosts', r:hosts-title(.))"/>
    <xsl:apply-templates select="exsl:node-set($table)/table">
      <xsl:with-param name="rows" select="$rows"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template name="concerns">
    <xsl:variable name="tree">
      <xsl:call-template name="r:raised"><xsl:with-param name="chosen" select="$summaries"/></xsl:call-template>
    </xsl:variable>
    <xsl:for-each select="exsl:node-set($tree)/finding">
      <xsl:value-of select="concat(f:if(position() = 1, $nl), '- ⚠️ ', x:text(r:raised-line(.)), $nl)"/>
    </xsl:for-each>
    <xsl:variable name="unknown">
      <xsl:for-each select="set:distinct($summaries/Check[@Status = 'not-checked']/@Id)
          [not(. = exsl:node-set($tree)/finding/@Id)]">
        <xsl:value-of select="concat(f:if(position() = 1, 'there is no evidence for or against these: ', '; '),
            $r:checks[@id = current() and not(@when)]/@title, ' (', ., ')', f:if(position() = last(), '.'))"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat(x:paragraph('Data', r:same-block($summaries)),
        x:paragraph('Not checked', $unknown))"/>
  </xsl:template>

  <xsl:template match="table">
    <xsl:param name="rows"/>
    <xsl:variable name="omitted" select="sum(@omitted) + count(row[position() &gt; $rows + 1])"/>
    <xsl:value-of select="$nl"/>
    <xsl:for-each select="row[$rows &gt; 0 and position() &lt;= $rows + 1]">
      <xsl:for-each select="cell">
        <xsl:variable name="strong" select="f:if(../@mark and normalize-space(), '**')"/>
        <xsl:value-of select="concat('| ', $strong, x:text(normalize-space()), $strong, ' ')"/>
      </xsl:for-each>
      <xsl:value-of select="concat('|', $nl)"/>
      <xsl:if test="position() = 1">
        <xsl:for-each select="cell">
          <xsl:value-of select="f:if(@left, '|:--', '|--:')"/>
        </xsl:for-each>
        <xsl:value-of select="concat('|', $nl)"/>
      </xsl:if>
    </xsl:for-each>
    <xsl:if test="$omitted &gt; 0">
      <xsl:value-of select="concat($nl, 'Left out: ', f:plural($omitted, 'more row'), '.', $nl)"/>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
