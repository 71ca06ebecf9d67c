<?xml version="1.0" encoding="UTF-8"?>
<!-- The report of many results, as a list of parts that each format lays out in its own way:

       heading, p, fault (a paragraph about what is wrong), table (as in tables.xsl),
       charts (of the History with its setup), and fold (a title around one table)

     Needs format.xsl and parts.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:m="urn:diskspd:many"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r m">

  <xsl:variable name="m:list" select="/Results/Collection"/>
  <xsl:variable name="m:setups" select="/Results/Setup"/>
  <xsl:variable name="m:histories" select="/Results/History"/>
  <xsl:variable name="m:footer"
      select="concat('Reported by diskspd from ', f:plural(sum(/Results/@Count), 'result'), '.')"/>

  <xsl:key name="m:setup" match="/Results/Setup" use="@Id"/>
  <xsl:key name="m:followers" match="/Results/Setup[@Alike = 'true']" use="@Against"/>
  <xsl:key name="m:results" match="/Results/Collection/Result" use="@Setup"/>
  <xsl:key name="history-of-setup" match="/Results/History" use="@Setup"/>
  <xsl:key name="m:changes" match="/Results/History/Change" use="concat(../@Setup, ' ', @At)"/>
  <xsl:key name="m:steps" match="/Results/History/Change | /Results/History/Drift"
      use="concat(../@Setup, ' ', @Trend)"/>

  <!-- Words -->

  <func:function name="m:title">
    <xsl:param name="of" select="."/>
    <func:result select="concat($of/@Of, substring(': ', 1 div boolean($of/@Of)), $of/@Metric)"/>
  </func:function>

  <func:function name="m:when">
    <xsl:param name="date" select="@Date"/>
    <func:result select="f:if($date, translate(substring($date, 1, 16), 'T', ' '), 'no date')"/>
  </func:function>

  <func:function name="m:differences">
    <xsl:param name="of" select="."/>
    <xsl:param name="most-of-profile" select="100"/>
    <xsl:variable name="left-out" select="count($of/Difference[@In = 'profile']) - $most-of-profile"/>
    <xsl:variable name="text">
      <xsl:for-each select="$of/Difference[@In != 'profile' or position() &lt;= $most-of-profile]">
        <xsl:value-of select="concat(substring('; ', 1 div (position() &gt; 1)), @Name, ' ', @Before,
            ' → ', @After)"/>
      </xsl:for-each>
      <xsl:if test="$left-out &gt; 0"><xsl:value-of select="concat('; and ', $left-out, ' more in the profile')"/></xsl:if>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- What changed in the machine at a Change. -->
  <func:function name="m:cause">
    <xsl:param name="change" select="."/>
    <func:result select="f:if($change/Difference, concat(f:if($change/@MachineChangedAt != $change/@At,
            concat('at result ', $change/@MachineChangedAt, ', ')), m:differences($change)),
        'nothing that is recorded')"/>
  </func:function>

  <func:function name="m:range">
    <func:result select="concat(f:change(@PercentLow), ' to ', f:change(@PercentHigh))"/>
  </func:function>

  <!-- What is not as it should be about a Result, in a word or two. -->
  <func:function name="m:state">
    <xsl:param name="result" select="."/>
    <func:result select="normalize-space(concat($result/@State[. != 'complete'], ' ',
        $result[@State = 'complete']/@Trust[. = 'suspect'], ' ',
        substring('FAIL', 1 div ($result/@Verdict = 'fail')),
        $result/@Verdict[. = 'pass' or . = 'inconclusive']))"/>
  </func:function>

  <!-- A Figure with its interval, and its difference from that of the reference. -->
  <func:function name="m:cell">
    <xsl:param name="figure"/>
    <xsl:variable name="text">
      <xsl:for-each select="$figure">
        <xsl:value-of select="r:show(@Value, @Unit)"/>
        <xsl:if test="@High and @Value &gt; 0">
          <xsl:value-of select="concat(' ±', format-number(@High div @Value - 1, '0.#%'))"/>
        </xsl:if>
        <xsl:choose>
          <xsl:when test="@PercentLow">
            <xsl:value-of select="concat(' (', f:change(@Percent), ', ', m:range(), ', ', @Effect, ')')"/>
          </xsl:when>
          <xsl:when test="@Percent">
            <xsl:value-of select="concat(' (', f:change(@Percent), ', no interval)')"/>
          </xsl:when>
        </xsl:choose>
      </xsl:for-each>
      <xsl:if test="not($figure)"><xsl:value-of select="$none"/></xsl:if>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <xsl:template name="m:headings">
    <xsl:param name="texts"/>
    <xsl:param name="figures" select="''"/>
    <xsl:for-each select="str:tokenize($texts, '|')"><cell left=""><xsl:value-of select="."/></cell></xsl:for-each>
    <xsl:for-each select="str:tokenize($figures, '|')"><cell><xsl:value-of select="."/></cell></xsl:for-each>
  </xsl:template>

  <!-- The parts. A table has at most `rows`, and `wide` set-ups still get a column each. Of the
       histories, `sections` are told in full, with their last `latest` results. -->
  <xsl:template name="m:parts">
    <xsl:param name="rows"/>
    <xsl:param name="wide"/>
    <xsl:param name="sections"/>
    <xsl:param name="latest"/>
    <xsl:param name="sparks" select="true()"/>
    <xsl:for-each select="$m:list/Unreadable">
      <fault><xsl:value-of select="concat('Unreadable: ', .)"/></fault>
    </xsl:for-each>
    <xsl:call-template name="m:troubles"><xsl:with-param name="rows" select="$rows"/></xsl:call-template>
    <xsl:if test="$m:setups[2] or $m:setups and not($m:histories)">
      <xsl:call-template name="m:side-by-side">
        <xsl:with-param name="rows" select="$rows"/>
        <xsl:with-param name="wide" select="$wide"/>
        <xsl:with-param name="sections" select="$sections"/>
      </xsl:call-template>
    </xsl:if>
    <xsl:for-each select="$m:histories">
      <xsl:sort select="not(Change)"/>
      <xsl:if test="position() &lt;= $sections">
        <xsl:apply-templates select="." mode="m:part">
          <xsl:with-param name="rows" select="$rows"/>
          <xsl:with-param name="latest" select="$latest"/>
          <xsl:with-param name="sparks" select="$sparks"/>
        </xsl:apply-templates>
      </xsl:if>
    </xsl:for-each>
    <xsl:if test="count($m:histories) &gt; $sections">
      <heading>Further histories</heading>
      <table omitted="{f:max(count($m:histories) - $sections - $rows, 0)}">
        <row><cell left="">History</cell><cell>Results</cell><cell left="">Steps at</cell></row>
        <xsl:for-each select="$m:histories">
          <xsl:sort select="not(Change)"/>
          <xsl:if test="position() &gt; $sections and position() &lt;= $sections + $rows">
            <row>
              <cell left=""><xsl:value-of select="@Name"/></cell>
              <cell><xsl:value-of select="@Results"/></cell>
              <cell left=""><xsl:value-of select="f:or(f:join(set:distinct(Change/@At)), $none)"/></cell>
            </row>
          </xsl:if>
        </xsl:for-each>
      </table>
    </xsl:if>
    <xsl:if test="$m:list/Skipped">
      <heading>Not counted</heading>
      <table omitted="{f:max(count($m:list/Skipped) - $rows, 0)}">
        <row><cell left="">File</cell><cell left="">Why</cell></row>
        <xsl:for-each select="$m:list/Skipped[position() &lt;= $rows]">
          <row>
            <cell left=""><xsl:value-of select="@File"/></cell>
            <cell left=""><xsl:value-of select="."/></cell>
          </row>
        </xsl:for-each>
      </table>
    </xsl:if>
  </xsl:template>

  <xsl:template name="m:troubles">
    <xsl:param name="rows"/>
    <xsl:variable name="troubled"
        select="$m:list/Result[@State != 'complete' or @Verdict = 'fail' or @Verdict = 'inconclusive']"/>
    <xsl:if test="$troubled">
      <heading>Results that need attention</heading>
      <table omitted="{f:max(count($troubled) - $rows, 0)}">
        <row><cell left="">File</cell><cell left="">State</cell><cell left="">Why</cell></row>
        <xsl:for-each select="$troubled">
          <xsl:sort select="@Verdict != 'fail'"/>
          <xsl:sort select="@Date" order="descending"/>
          <xsl:if test="position() &lt;= $rows">
            <row>
              <cell left=""><xsl:value-of select="@File"/></cell>
              <cell left=""><xsl:value-of select="m:state()"/></cell>
              <cell left="">
                <xsl:value-of select="normalize-space(concat(@Problem, ' ',
                    (Limit[@Verdict = current()/@Verdict]/@Why)[1]))"/>
              </cell>
            </row>
          </xsl:if>
        </xsl:for-each>
      </table>
      <xsl:if test="$troubled/@State != 'complete'">
        <p>A run that failed, was stopped or is invalid is in no figure.</p>
      </xsl:if>
    </xsl:if>
  </xsl:template>

  <!-- Side by side -->

  <xsl:template name="m:side-by-side">
    <xsl:param name="rows"/>
    <xsl:param name="wide"/>
    <xsl:param name="sections"/>
    <xsl:variable name="leaders" select="$m:setups[not(@Alike = 'true')]"/>
    <xsl:variable name="groups" select="$leaders[key('m:followers', @Id) or last() = 1][position() &lt;= $sections]"/>
    <xsl:variable name="others" select="set:difference($m:setups, $groups)
        [not(@Alike = 'true' and @Against = $groups/@Id)]"/>
    <xsl:for-each select="$groups">
      <xsl:variable name="members" select=". | key('m:followers', @Id)"/>
      <heading>
        <xsl:value-of select="f:if($members[2], concat('Side by side, against ', @Name), @Name)"/>
      </heading>
      <xsl:choose>
        <xsl:when test="count($members) &lt;= $wide">
          <xsl:call-template name="m:column-each">
            <xsl:with-param name="members" select="$members"/>
            <xsl:with-param name="rows" select="$rows"/>
          </xsl:call-template>
        </xsl:when>
        <xsl:otherwise>
          <xsl:call-template name="m:row-each">
            <xsl:with-param name="members" select="$members"/>
            <xsl:with-param name="rows" select="$rows"/>
          </xsl:call-template>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:for-each>
    <xsl:if test="$m:setups/Figure/@PercentLow">
      <p>
        <xsl:text>Intervals are of 95%. They come from a set-up's results since its last step, </xsl:text>
        <xsl:text>or from the rounds of its only result.</xsl:text>
      </p>
    </xsl:if>
    <xsl:if test="$m:setups/Figure[@Percent][not(@PercentLow)]">
      <p>A difference with no interval may be noise: one side has a single run. Measure with --repeat 5.</p>
    </xsl:if>
    <xsl:if test="$others">
      <heading>Other workloads, which are not compared</heading>
      <table omitted="{f:max(count($others) - $rows, 0)}">
        <row><cell left="">Set-up</cell><cell left="">Figures</cell></row>
        <xsl:for-each select="$others[position() &lt;= $rows]">
          <row>
            <cell left=""><xsl:value-of select="@Name"/></cell>
            <cell left="">
              <xsl:for-each select="Figure[@Metric != 'p50'][position() &lt;= 4]">
                <xsl:value-of select="concat(substring('; ', 1 div (position() &gt; 1)), m:title(), ' ',
                    r:show(@Value, @Unit))"/>
              </xsl:for-each>
            </cell>
          </row>
        </xsl:for-each>
      </table>
    </xsl:if>
    <xsl:if test="$m:setups[2]">
      <xsl:call-template name="m:what-differs"><xsl:with-param name="rows" select="$rows"/></xsl:call-template>
    </xsl:if>
  </xsl:template>

  <!-- The context is the reference, here and in the next. -->
  <xsl:template name="m:column-each">
    <xsl:param name="members"/>
    <xsl:param name="rows"/>
    <xsl:variable name="metrics" select="$members[Figure][1]/Figure"/>
    <table omitted="{f:max(count($metrics) - $rows, 0)}">
      <row>
        <cell left="">Metric</cell>
        <xsl:for-each select="$members"><cell left=""><xsl:value-of select="@Name"/></cell></xsl:for-each>
      </row>
      <xsl:for-each select="$metrics[position() &lt;= $rows]">
        <xsl:variable name="like" select="."/>
        <row>
          <cell left=""><xsl:value-of select="m:title()"/></cell>
          <xsl:for-each select="$members">
            <cell left=""><xsl:value-of select="m:cell(Figure[@Key = $like/@Key])"/></cell>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <xsl:template name="m:row-each">
    <xsl:param name="members"/>
    <xsl:param name="rows"/>
    <xsl:variable name="all" select="$members[Figure][1]/Figure"/>
    <xsl:variable name="metrics"
        select="$all[not($all[4]) or @Metric != 'p50' and @Metric != 'mibps'][position() &lt;= 3]"/>
    <table omitted="{f:max(count($members) - $rows, 0)}">
      <row>
        <cell left="">Set-up</cell>
        <xsl:for-each select="$metrics"><cell left=""><xsl:value-of select="m:title()"/></cell></xsl:for-each>
      </row>
      <xsl:for-each select="$members[position() &lt;= $rows]">
        <xsl:variable name="own" select="Figure"/>
        <row>
          <cell left=""><xsl:value-of select="@Name"/></cell>
          <xsl:for-each select="$metrics">
            <cell left=""><xsl:value-of select="m:cell($own[@Key = current()/@Key])"/></cell>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </table>
    <xsl:if test="count($all) &gt; count($metrics)"><p>The JSON and XML reports have the other metrics.</p></xsl:if>
  </xsl:template>

  <xsl:template name="m:what-differs">
    <xsl:param name="rows"/>
    <heading>What differs</heading>
    <table omitted="{f:max(count($m:setups) - $rows, 0)}">
      <row>
        <xsl:call-template name="m:headings">
          <xsl:with-param name="texts" select="'Set-up|Results|Trust|Differences'"/>
        </xsl:call-template>
      </row>
      <xsl:for-each select="$m:setups[position() &lt;= $rows]">
        <xsl:variable name="own" select="key('m:results', @Id)"/>
        <row>
          <cell left=""><xsl:value-of select="@Name"/></cell>
          <cell left=""><xsl:value-of select="@Results"/></cell>
          <cell left="">
            <xsl:value-of select="f:if(Figure, r:worst($own[@Trust != 'invalid' or not($own/@Trust != 'invalid')]/@Trust),
                $own[last()]/@State)"/>
          </cell>
          <cell left="">
            <xsl:choose>
              <xsl:when test="@Against">
                <xsl:value-of select="concat('From ', key('m:setup', @Against)/@Name, ': ',
                    f:or(m:differences(., ceiling($rows div 4)), 'nothing that is recorded'))"/>
              </xsl:when>
              <xsl:otherwise><xsl:value-of select="concat(@Paths, ' on ', f:or(@Host, 'an unnamed host'))"/></xsl:otherwise>
            </xsl:choose>
          </cell>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <!-- Histories -->

  <xsl:template match="History" mode="m:part">
    <xsl:param name="rows"/>
    <xsl:param name="latest"/>
    <xsl:param name="sparks"/>
    <xsl:variable name="setup" select="key('m:setup', @Setup)"/>
    <xsl:variable name="own" select="key('m:results', @Setup)"/>
    <xsl:variable name="dated" select="count($own/@Date)"/>
    <heading><xsl:value-of select="concat('History of ', @Name)"/></heading>
    <p>
      <xsl:value-of select="concat(f:plural(@Results, 'result'), ' of ', $setup/@Paths,
          f:if(string($setup/@Host), concat(' on ', $setup/@Host)),
          f:if(@From, concat(', from ', m:when(@From), ' to ', m:when(@To), ' UTC')), '.')"/>
      <xsl:if test="@Searched != 'true'"> Step changes are looked for from six dated, valid results on.</xsl:if>
      <xsl:if test="@Searched = 'true' and not(Change)"> No step change was found.</xsl:if>
      <xsl:if test="$dated &lt; @Results">
        <xsl:value-of select="concat(' The last ', @Results - $dated,
            ' in the list cannot be dated, and count in no step.')"/>
      </xsl:if>
      <xsl:if test="$own/@Trust = 'suspect'">
        <xsl:value-of select="concat(' A check found ', f:count(count($own[@Trust = 'suspect'])), ' of them suspect.')"/>
      </xsl:if>
      <xsl:if test="$setup/@Partial"> There are more metrics than are followed here.</xsl:if>
    </p>
    <xsl:for-each select="set:distinct(Change/@At)[position() &gt; last() - ceiling($rows div 4)]/..">
      <xsl:variable name="together" select="key('m:changes', concat(../@Setup, ' ', @At))"/>
      <step effect="{f:if($together/@Effect = 'worse', 'worse', 'better')}"
          title="Step at result {@At}, {m:when()} ({@File})">
        <xsl:value-of select="concat('Changed in the machine: ', m:cause(), '.')"/>
      </step>
      <xsl:call-template name="m:moves">
        <xsl:with-param name="moves" select="$together"/>
        <xsl:with-param name="rows" select="$rows"/>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:if test="count(set:distinct(Change/@At)) &gt; ceiling($rows div 4)">
      <p>Earlier steps are left out. The text report has them all.</p>
    </xsl:if>
    <xsl:if test="Drift">
      <step title="Drift">A straight line fits these as well as any step does.</step>
      <xsl:call-template name="m:moves">
        <xsl:with-param name="moves" select="Drift"/>
        <xsl:with-param name="rows" select="$rows"/>
      </xsl:call-template>
    </xsl:if>
    <xsl:variable name="odd" select="Trend[contains(concat(' ', @Unusual, ' '), concat(' ', $dated, ' '))]"/>
    <xsl:if test="$odd">
      <xsl:variable name="names">
        <xsl:for-each select="$odd"><n><xsl:value-of select="m:title()"/></n></xsl:for-each>
      </xsl:variable>
      <step effect="unusual" title="The latest result is unusual in {f:some(exsl:node-set($names)/n, 4)}">
        <xsl:text>The next results will tell whether that is a step.</xsl:text>
      </step>
    </xsl:if>
    <xsl:if test="$sparks and Trend">
      <table omitted="{f:max(count(Trend) - $rows, 0)}">
        <row><cell left="">Metric</cell><cell left="">From first to last</cell><cell>Level now</cell></row>
        <xsl:for-each select="Trend[position() &lt;= $rows]">
          <row>
            <cell left=""><xsl:value-of select="m:title()"/></cell>
            <cell left=""><xsl:value-of select="@Spark"/></cell>
            <cell><xsl:value-of select="r:show(@Level, @Unit)"/></cell>
          </row>
        </xsl:for-each>
      </table>
    </xsl:if>
    <charts setup="{@Setup}"/>
    <xsl:if test="Event">
      <fold title="Changes in the machine" hint="{f:count(count(Event))}">
        <table omitted="{f:max(count(Event) - $rows, 0)}">
          <row><cell>Result</cell><cell left="">Date</cell><cell left="">Change</cell></row>
          <xsl:for-each select="Event[position() &gt; last() - $rows]">
            <row>
              <cell><xsl:value-of select="@At"/></cell>
              <cell left=""><xsl:value-of select="m:when()"/></cell>
              <cell left=""><xsl:value-of select="m:differences()"/></cell>
            </row>
          </xsl:for-each>
        </table>
      </fold>
    </xsl:if>
    <xsl:call-template name="m:results">
      <xsl:with-param name="own" select="$own"/>
      <xsl:with-param name="latest" select="$latest"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="m:moves">
    <xsl:param name="moves"/>
    <xsl:param name="rows"/>
    <table omitted="{f:max(count($moves) - $rows, 0)}">
      <row>
        <xsl:call-template name="m:headings">
          <xsl:with-param name="texts" select="'Metric'"/>
          <xsl:with-param name="figures"
              select="concat('Before|After|Change|', f:if($moves/@To, 'Results', '95% interval'), '|Effect')"/>
        </xsl:call-template>
      </row>
      <xsl:for-each select="$moves[position() &lt;= $rows]">
        <row>
          <cell left=""><xsl:value-of select="m:title()"/></cell>
          <cell><xsl:value-of select="r:show(@Before, @Unit)"/></cell>
          <cell><xsl:value-of select="r:show(@After, @Unit)"/></cell>
          <cell><xsl:value-of select="f:change(@Percent)"/></cell>
          <cell><xsl:value-of select="f:if(@To, concat(@At, ' to ', @To), f:if(@PercentLow, m:range(), $none))"/></cell>
          <cell><xsl:value-of select="@Effect"/></cell>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <!-- The context is the History. -->
  <xsl:template name="m:results">
    <xsl:param name="own"/>
    <xsl:param name="latest"/>
    <xsl:variable name="leads" select="Trend[@Leads]"/>
    <fold title="{f:if(count($own) &gt; $latest, concat('The last ', f:count($latest), ' results'), 'Results')}">
      <table>
        <row>
          <cell>No.</cell>
          <cell left="">Date</cell>
          <xsl:for-each select="$leads"><cell><xsl:value-of select="m:title()"/></cell></xsl:for-each>
          <cell left="">State</cell>
          <cell left="">File</cell>
        </row>
        <xsl:for-each select="$own[position() &gt; last() - $latest]">
          <xsl:variable name="values" select="str:tokenize(@Leads)"/>
          <row>
            <xsl:if test="key('m:changes', concat(@Setup, ' ', @At))">
              <xsl:attribute name="mark">step</xsl:attribute>
            </xsl:if>
            <cell><xsl:value-of select="@At"/></cell>
            <cell left=""><xsl:value-of select="m:when()"/></cell>
            <xsl:for-each select="$leads">
              <xsl:variable name="at" select="position()"/>
              <cell><xsl:value-of select="r:show(translate($values[$at], '-', 'x'), @Unit)"/></cell>
            </xsl:for-each>
            <cell left=""><xsl:value-of select="f:or(m:state(), @Trust)"/></cell>
            <cell left=""><xsl:value-of select="@File"/></cell>
          </row>
        </xsl:for-each>
      </table>
    </fold>
  </xsl:template>
</xsl:stylesheet>
