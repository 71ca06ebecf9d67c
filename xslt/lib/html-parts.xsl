<?xml version="1.0" encoding="UTF-8"?>
<!-- The pieces that the page is put together from: headings, headline figures, the trust verdict,
     checks, tables and folds. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r x">

  <!-- Up to the first full stop, or to the colon before a failure's cause. -->
  <func:function name="x:first-sentence">
    <xsl:param name="text"/>
    <xsl:variable name="sentence" select="f:or(substring-before($text, '. '), $text)"/>
    <func:result select="f:if(starts-with($text, 'The run '),
        f:or(substring-before($sentence, ': '), $sentence),
        substring($sentence, 1, string-length($sentence)
            - (substring($sentence, string-length($sentence)) = '.')))"/>
  </func:function>

  <xsl:template name="badge">
    <xsl:param name="status"/>
    <xsl:variable name="known"
        select="contains(' ok pass suspect inconclusive interrupted invalid fail failed hung ',
            concat(' ', $status, ' '))"/>
    <span class="badge {f:if($known, $status)}">
      <xsl:value-of select="translate($status, '-', ' ')"/>
    </span>
  </xsl:template>

  <!-- An answer: its first sentence large, then the rest, then the caveats and requirements. -->
  <xsl:template name="heading">
    <xsl:param name="level"/>
    <xsl:param name="text"/>
    <xsl:param name="subjects"/>
    <xsl:variable name="first" select="x:first-sentence($text)"/>
    <xsl:variable name="rest" select="substring($text, string-length($first) + 3)"/>
    <xsl:variable name="one" select="$subjects[last() = 1]"/>
    <xsl:element name="{$level}">
      <xsl:attribute name="class">
        <xsl:value-of select="concat('answer', f:if(string-length($first) &gt; 90, ' wordy'))"/>
      </xsl:attribute>
      <xsl:value-of select="str:replace($first, ' ±', '&#160;±')"/>
    </xsl:element>
    <xsl:if test="$rest">
      <p class="{f:if($one/@End != 'complete', 'alarm', 'lede')}"><xsl:value-of select="$rest"/></p>
    </xsl:if>
    <xsl:for-each select="$one/self::Experiment">
      <xsl:for-each select="key('runs-of-span', @Span)[Failure][last()]">
        <p class="alarm"><xsl:value-of select="r:ending(.)"/></p>
      </xsl:for-each>
      <xsl:for-each select="Note"><p class="aside"><xsl:value-of select="."/></p></xsl:for-each>
    </xsl:for-each>
    <xsl:if test="$subjects/Requirement">
      <ul class="requirements">
        <xsl:for-each select="($subjects/Requirement)[position() &lt;= $most-strips]">
          <li>
            <xsl:call-template name="badge">
              <xsl:with-param name="status" select="@Verdict"/>
            </xsl:call-template>
            <xsl:value-of select="concat(f:if(not($one), concat(../@Name, ': ')), .)"/>
          </li>
        </xsl:for-each>
      </ul>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Experiment | Summary" mode="workload">
    <xsl:variable name="span" select="r:span(@Span)"/>
    <xsl:variable name="varied" select="contains(r:varied-keys($span), 'Path')"/>
    <ul class="workload">
      <xsl:for-each select="$span/Targets/Target[position() &lt;= 4]">
        <li>
          <xsl:if test="../Target[2] and @Name != concat('target', position()) or @Count">
            <b><xsl:value-of select="concat(@Name, f:if(@Count, ', each of them'))"/></b>
          </xsl:if>
          <xsl:if test="not($varied)"><code><xsl:value-of select="Path"/></code></xsl:if>
          <xsl:value-of select="r:workload(.)"/>
        </li>
      </xsl:for-each>
      <xsl:if test="$span/Targets/Target[5]">
        <li>
          <xsl:value-of select="concat('and ',
              f:plural(count($span/Targets/Target) - 4, 'more target'))"/>
        </li>
      </xsl:if>
    </ul>
  </xsl:template>

  <!-- Headline figures -->

  <!-- The names of an operation's rate and throughput, each followed by a space. -->
  <func:function name="x:rate-metrics">
    <xsl:param name="operation"/>
    <func:result select="concat(r:rate-of($operation), ' ',
        f:if(not($operation/@no-bytes), r:metric-of($operation, 'mibps ')))"/>
  </func:function>

  <xsl:template match="Summary" mode="tiles">
    <xsl:if test="@Seconds &gt; 0">
      <xsl:variable name="lead" select="r:lead-operation(.)"/>
      <xsl:variable name="awaited" select="r:awaited-operation(.)"/>
      <xsl:variable name="timed" select="$awaited | $lead[not($awaited)]"/>
      <xsl:variable name="others">
        <xsl:for-each select="r:operations(.)[@tile][@follows or not($awaited)]">
          <xsl:value-of select="concat(r:metric-of(., @tile), ' ')"/>
        </xsl:for-each>
      </xsl:variable>
      <xsl:call-template name="tiles">
        <xsl:with-param name="names" select="concat(x:rate-metrics($lead),
            r:metric-of($timed, 'mean '), r:metric-of($timed, 'p99 '), $others, 'cpu')"/>
        <xsl:with-param name="caption" select="x:over(.)"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <func:function name="x:over">
    <xsl:param name="summary"/>
    <func:result select="concat('Over ', f:time($summary/@Seconds * 1000),
        f:if($summary/Rank, concat(', ', f:plural(count($summary/Rank), 'rank'), ' together')))"/>
  </func:function>

  <xsl:template match="Experiment" mode="tiles">
    <xsl:variable name="lead" select="r:operations(key('runs-of-span', @Span)[Metric][1])
        [not(@transfer or @follows)][. = substring-before(current()/@Metric, '.')]"/>
    <xsl:variable name="awaited"
        select="r:known(substring-before(@LatencyMetric, '.'))[@awaited]"/>
    <xsl:variable name="loads" select="key('runs-of-span', @Span)[Load][1]/Load"/>
    <xsl:for-each select="x:lead-point(.)[@Mark or ../@Kind != 'search']">
      <!-- The metric mibps would count a Copy twice. -->
      <xsl:variable name="of-scenarios" select="concat(../@Metric, ' seconds ',
          f:if(../@Metric != 'seconds', 'ops '), f:if($loads[not(@Scenarios)], 'iops '),
          f:if(r:value(., 'mibps') &gt; 0 and not($loads/@Copies = 'true'), 'mibps '), 'mean ')"/>
      <xsl:call-template name="tiles">
        <xsl:with-param name="names" select="concat(f:if($loads/@Scenarios, $of-scenarios,
            concat(f:if(../@Metric = 'ops', 'ops '), x:rate-metrics($lead),
                r:metric-of($awaited | $lead[not($awaited)], 'mean '))),
            ../@LatencyMetric, ' cpu')"/>
        <xsl:with-param name="caption" select="concat(
            f:if(../Point[2],
                concat('At ', f:if(@Mark, concat('the ', f:if(../Point[@Mark][2], 'best '), @Mark),
                'the best point'), ', ', @Label, ' · ')),
            f:if(@Runs &gt; 1, concat(f:if(../Point[2], 'mean', 'Mean'), ' of ', @Runs, ' runs'),
                f:if(../Point[2], 'one run', 'One run')))"/>
      </xsl:call-template>
    </xsl:for-each>
  </xsl:template>

  <!-- The first five of the named metrics that the Summary or Point in context has. -->
  <xsl:template name="tiles">
    <xsl:param name="names"/>
    <xsl:param name="caption"/>
    <xsl:variable name="holder" select="."/>
    <p class="over"><xsl:value-of select="$caption"/></p>
    <dl class="tiles{f:if(@Trust = 'invalid', ' doubted')}">
      <xsl:for-each select="set:distinct(str:tokenize($names))[r:value($holder,
              string())][position() &lt;= 5]">
        <xsl:variable name="figure" select="r:value($holder, string())/.."/>
        <div>
          <xsl:call-template name="tile">
            <xsl:with-param name="title" select="f:if(. = 'cpu', 'CPU',
                x:title-in($holder/parent::Experiment, string()))"/>
            <xsl:with-param name="id" select="."/>
            <xsl:with-param name="shown" select="r:shown($holder, string())"/>
          </xsl:call-template>
          <xsl:if test="$figure/@High and $figure/@Value &gt; 0 and . != 'cpu'">
            <xsl:variable name="spread" select="100 * ($figure/@High div $figure/@Value - 1)"/>
            <dd class="spread">
              <xsl:value-of select="concat('±',
                  format-number($spread, f:if($spread &lt; 9.95, '0.0', '#,##0')), '%')"/>
            </dd>
          </xsl:if>
        </div>
      </xsl:for-each>
    </dl>
  </xsl:template>

  <xsl:template name="tile">
    <xsl:param name="title"/>
    <xsl:param name="id"/>
    <xsl:param name="shown"/>
    <dt><xsl:value-of select="$title"/></dt>
    <dd data-metric="{translate($id, '&lt;&amp;', '')}">
      <xsl:value-of select="f:or(substring-before($shown, ' '), $shown)"/>
      <xsl:if test="contains($shown, ' ')">
        <small><xsl:value-of select="concat(' ', substring-after($shown, ' '))"/></small>
      </xsl:if>
    </dd>
  </xsl:template>

  <!-- Trust -->

  <!-- A check says what it saw in one sentence, and goes on to the remedy. -->
  <func:function name="x:evidence">
    <xsl:param name="check"/>
    <func:result select="f:if(contains($check, '. '), concat(substring-before($check, '. '), '.'),
        $check)"/>
  </func:function>

  <xsl:template name="trust">
    <xsl:variable name="trust" select="r:worst(r:witnesses($summaries)/@Trust)"/>
    <xsl:variable name="findings">
      <xsl:call-template name="r:findings">
        <xsl:with-param name="chosen" select="r:witnesses($summaries)"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="raised" select="exsl:node-set($findings)/finding[@Status != 'not-checked']"/>
    <div class="trust {$trust}">
      <p>
        <span class="badge {$trust}">
          <xsl:value-of select="concat('Trust: ', translate($trust, '-', ' '))"/>
        </span>
        <xsl:variable name="meaning" select="r:trust-meaning(r:witnesses($summaries))"/>
        <xsl:value-of select="f:if(contains($meaning, ' ('),
            concat(substring-before($meaning, ' ('), '.'), $meaning)"/>
      </p>
      <xsl:if test="$raised">
        <ul>
          <xsl:for-each select="set:distinct($raised/@Id)/..">
            <li>
              <a href="#checks"><xsl:value-of select="@Id"/></a>
              <xsl:value-of select="x:evidence(.)"/>
              <span><xsl:value-of select="@scope"/></span>
            </li>
          </xsl:for-each>
        </ul>
      </xsl:if>
    </div>
  </xsl:template>

  <xsl:template name="checks">
    <xsl:variable name="tree">
      <xsl:call-template name="r:findings">
        <xsl:with-param name="chosen" select="$summaries"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="findings" select="exsl:node-set($tree)/finding"/>
    <xsl:variable name="passed"
        select="set:distinct($summaries/Check/@Id)[not(. = $findings/@Id)]"/>
    <xsl:variable name="unchecked"
        select="set:distinct($findings[@Status = 'not-checked']/@Id)/.."/>
    <xsl:if test="$summaries/Check">
      <section id="checks">
        <h2>Checks</h2>
        <ul class="checks">
          <xsl:for-each select="$findings[@Status != 'not-checked']">
            <xsl:if test="position() &lt;= 100">
              <li>
                <div>
                  <xsl:call-template name="badge">
                    <xsl:with-param name="status" select="@Status"/>
                  </xsl:call-template>
                </div>
                <div>
                  <h3>
                    <xsl:value-of select="@Id"/><span><xsl:value-of select="@scope"/></span>
                  </h3>
                  <p><xsl:value-of select="x:evidence(.)"/></p>
                  <p class="remedy"><xsl:value-of select="substring-after(., '. ')"/></p>
                </div>
              </li>
            </xsl:if>
          </xsl:for-each>
          <xsl:if test="$unchecked">
            <li>
              <div>
                <xsl:call-template name="badge">
                  <xsl:with-param name="status" select="'not-checked'"/>
                </xsl:call-template>
              </div>
              <div class="unchecked">
                <xsl:for-each select="$unchecked[position() &lt;= 100]">
                  <p><b><xsl:value-of select="@Id"/></b><xsl:value-of select="."/></p>
                </xsl:for-each>
              </div>
            </li>
          </xsl:if>
          <xsl:if test="$passed">
            <li>
              <div>
                <xsl:call-template name="badge">
                  <xsl:with-param name="status" select="'ok'"/>
                </xsl:call-template>
              </div>
              <p><xsl:value-of select="f:join($passed)"/></p>
            </li>
          </xsl:if>
        </ul>
      </section>
    </xsl:if>
  </xsl:template>

  <!-- Containers -->

  <xsl:template name="fold">
    <xsl:param name="title"/>
    <xsl:param name="hint" select="''"/>
    <xsl:param name="body"/>
    <details>
      <summary><xsl:value-of select="$title"/><span><xsl:value-of select="$hint"/></span></summary>
      <xsl:call-template name="place">
        <xsl:with-param name="parts" select="$body"/>
      </xsl:call-template>
    </details>
  </xsl:template>

  <!-- Copies markup, turning the trees of tables.xsl and facts.xsl into HTML. -->
  <xsl:template name="place">
    <xsl:param name="parts"/>
    <xsl:param name="most" select="$most-rows"/>
    <xsl:apply-templates select="exsl:node-set($parts)/*" mode="place">
      <xsl:with-param name="most" select="$most"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template match="*" mode="place"><xsl:copy-of select="."/></xsl:template>

  <xsl:template match="facts" mode="place">
    <dl class="facts">
      <xsl:for-each select="fact[string()][position() &lt;= $most-rows]">
        <dt><xsl:value-of select="@name"/></dt><dd><xsl:value-of select="."/></dd>
      </xsl:for-each>
    </dl>
  </xsl:template>

  <xsl:template match="table" mode="place">
    <xsl:param name="most" select="$most-rows"/>
    <xsl:variable name="omitted" select="sum(@omitted) + count(row[position() &gt; $most + 1])"/>
    <div class="table{f:if(row[26], ' long')}" tabindex="0">
      <table>
        <thead><tr><xsl:apply-templates select="row[1]/cell" mode="place"/></tr></thead>
        <tbody>
          <xsl:for-each select="row[position() &gt; 1 and position() &lt;= $most + 1]">
            <tr>
              <xsl:if test="@mark">
                <xsl:attribute name="class">
                  <xsl:value-of select="f:if(@mark = 'sum' or @mark = 'straggler', @mark,
                      'marked')"/>
                </xsl:attribute>
              </xsl:if>
              <xsl:apply-templates select="cell" mode="place"/>
            </tr>
          </xsl:for-each>
        </tbody>
      </table>
    </div>
    <xsl:if test="$omitted &gt; 0">
      <p class="aside">
        <xsl:value-of select="concat('Left out: ', f:plural($omitted, 'more row'), '.')"/>
      </p>
    </xsl:if>
  </xsl:template>

  <xsl:template match="cell" mode="place">
    <xsl:element name="{f:if(../preceding-sibling::*[1], 'td', 'th')}">
      <xsl:if test="@left">
        <xsl:attribute name="class">
          <xsl:value-of select="f:if(string-length() &gt; 28, 'left long', 'left')"/>
        </xsl:attribute>
      </xsl:if>
      <xsl:value-of select="."/>
      <xsl:if test="@share"><i class="share" style="--v:{@share}%"/></xsl:if>
    </xsl:element>
  </xsl:template>

  <!-- The profile as it would be typed, cut short where it lists very many of one element. -->
  <xsl:template match="*" mode="source">
    <xsl:param name="indent" select="''"/>
    <xsl:value-of select="concat($indent, '&lt;', name())"/>
    <xsl:for-each select="@*">
      <xsl:value-of select="concat(' ', name(), '=&quot;', x:escaped(.), '&quot;')"/>
    </xsl:for-each>
    <xsl:choose>
      <xsl:when test="*">
        <xsl:variable name="most" select="number(f:if(self::TimeSpans or self::Targets, 16, 100))"/>
        <xsl:value-of select="concat('&gt;', $nl)"/>
        <xsl:apply-templates select="*[position() &lt;= $most]" mode="source">
          <xsl:with-param name="indent" select="concat($indent, '  ')"/>
        </xsl:apply-templates>
        <xsl:if test="count(*) &gt; $most">
          <xsl:value-of select="concat($indent, '  (and ', count(*) - $most, ' more)', $nl)"/>
        </xsl:if>
        <xsl:value-of select="concat($indent, '&lt;/', name(), '&gt;', $nl)"/>
      </xsl:when>
      <xsl:when test="normalize-space()">
        <xsl:value-of select="concat('&gt;', x:escaped(.), '&lt;/', name(), '&gt;', $nl)"/>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="concat('/&gt;', $nl)"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <func:function name="x:escaped">
    <xsl:param name="text"/>
    <func:result select="string(str:replace(string(str:replace(string($text), '&amp;',
            '&amp;amp;')), '&lt;', '&amp;lt;'))"/>
  </func:function>
</xsl:stylesheet>
