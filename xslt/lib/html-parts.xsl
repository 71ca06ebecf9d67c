<?xml version="1.0" encoding="UTF-8"?>
<!-- The pieces that the page is put together from: headings, headline figures, the trust verdict,
     checks and folds. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r x">

  <xsl:include href="lead.xsl"/>
  <xsl:include href="html-table.xsl"/>

  <!-- For stylesheets of your own: up to the first full stop, or to the colon before a failure's
       cause. The page cuts no text, since a path can hold either. -->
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

  <!-- Keeps each figure on one line with its unit and its interval. -->
  <func:function name="x:unbroken">
    <xsl:param name="text"/>
    <func:result select="string(str:replace($text, str:tokenize(' ±| ms| µs| IOPS| MiB| MB/s| GiB', '|'),
        str:tokenize('&#160;±|&#160;ms|&#160;µs|&#160;IOPS|&#160;MiB|&#160;MB/s|&#160;GiB', '|')))"/>
  </func:function>

  <!-- Marks the options in a text, or a line could end after the hyphen of -Su. The text
       gets a space in front. -->
  <func:function name="x:prose">
    <xsl:param name="text"/>
    <func:result>
      <xsl:for-each select="str:split(concat(' ', $text), ' -')">
        <xsl:variable name="word" select="substring-before(concat(translate(., '.,;:)', '     '), ' '), ' ')"/>
        <xsl:variable name="option" select="f:if(position() &gt; 1, concat('-', $word))"/>
        <xsl:if test="$option"><xsl:text> </xsl:text><kbd><xsl:value-of select="$option"/></kbd></xsl:if>
        <xsl:value-of select="substring(., string-length($option))"/>
      </xsl:for-each>
    </func:result>
  </func:function>

  <!-- The verdict, what to do about it, and then the rest of the answer and its caveats. A reason
       that the page's own headline has `told` is not given again. -->
  <xsl:template name="heading">
    <xsl:param name="level"/>
    <xsl:param name="text"/>
    <xsl:param name="subjects"/>
    <xsl:param name="advice" select="''"/>
    <xsl:param name="told" select="''"/>
    <xsl:variable name="one" select="$subjects[last() = 1]"/>
    <xsl:variable name="state" select="r:state(r:most-pressing($subjects))"/>
    <xsl:variable name="tone" select="f:if(contains('broken fail invalid', $state), 'fail',
        f:if(contains('stopped inconclusive memory', $state) or r:lacks-spans($subjects), 'suspect',
        f:if($state = 'pass', 'pass')))"/>
    <xsl:variable name="verdict" select="f:if($tone, substring-before($text, ': '))"/>
    <xsl:variable name="rest" select="substring($text, string-length($verdict) + 1 + boolean($verdict))"/>
    <xsl:variable name="limits" select="$subjects/Requirement"/>
    <xsl:element name="{$level}">
      <xsl:attribute name="class">
        <xsl:value-of select="concat('answer', f:if(string-length($text) &gt; 90, ' wordy'))"/>
      </xsl:attribute>
      <xsl:if test="$verdict">
        <strong class="{$tone}"><xsl:value-of select="concat($verdict, ':')"/></strong>
      </xsl:if>
      <xsl:value-of select="f:if($verdict and contains($told, $rest), ' see the top of the page.',
          x:unbroken($rest))"/>
    </xsl:element>
    <xsl:if test="$advice">
      <p class="advice {$tone}"><b>What to do</b><xsl:copy-of select="x:prose($advice)"/></p>
    </xsl:if>
    <!-- What is left to say of a run of block I/O is in its tiles. -->
    <xsl:for-each select="$one[self::Experiment or @End = 'complete' and Load/@Scenarios]
        [r:headline(.) = $text][r:detail(.)]">
      <p class="lede"><xsl:value-of select="r:detail(.)"/></p>
    </xsl:for-each>
    <xsl:for-each select="$one[Failure]">
      <p class="alarm"><xsl:value-of select="normalize-space(Failure)"/></p>
    </xsl:for-each>
    <xsl:for-each select="r:outage-notes(r:runs-of($subjects[not($told)]))">
      <p class="alarm"><xsl:value-of select="."/></p>
    </xsl:for-each>
    <xsl:for-each select="$one/self::Experiment">
      <xsl:for-each select="key('runs-of-span', @Span)[Failure][last()]">
        <p class="alarm"><xsl:value-of select="r:ending(.)"/></p>
      </xsl:for-each>
      <xsl:for-each select="Note"><p class="aside"><xsl:value-of select="."/></p></xsl:for-each>
    </xsl:for-each>
    <!-- The headline tells of a lone limit, or of a few that were met, unless something is more pressing. -->
    <xsl:if test="$limits[2] and $limits[not(contains($text, .))] or $limits[@Verdict != $state]">
      <ul class="requirements">
        <xsl:for-each select="$limits">
          <xsl:sort select="(@Verdict = 'pass') - (@Verdict = 'fail')" data-type="number"/>
          <xsl:if test="position() &lt;= $most-strips">
            <li>
              <xsl:call-template name="badge">
                <xsl:with-param name="status" select="@Verdict"/>
              </xsl:call-template>
              <xsl:value-of select="concat(f:if(not($one), concat(../@Name, ': ')), .)"/>
            </li>
          </xsl:if>
        </xsl:for-each>
      </ul>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Experiment | Summary" mode="workload">
    <xsl:variable name="span" select="r:span(@Span)"/>
    <xsl:variable name="varied" select="contains(r:varied-keys($span), 'Path')"/>
    <ul class="workload">
      <xsl:for-each select="$span/Targets/Target[position() &lt;= 4]">
        <xsl:variable name="words" select="r:workload(.)"/>
        <li>
          <!-- Checks call a target by its name, even where it has only a number. -->
          <xsl:if test="../Target[2] or @Count">
            <b>
              <xsl:value-of select="concat(f:or(@Name, concat('target', position())),
                  f:if(@Count, ', each of them'))"/>
            </b>
          </xsl:if>
          <xsl:if test="not($varied)"><code><xsl:value-of select="Path"/></code></xsl:if>
          <xsl:value-of select="f:if(preceding-sibling::Target[1][r:workload(.) = $words],
              'the same', $words)"/>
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
        f:if($summary/Load[2], concat(', ', f:plural(count($summary/Load), 'target'), ' together')),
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
        <xsl:with-param name="names" select="concat(f:if(../@OpsPerJoule,
            concat(../@Metric, ' watts ops_per_joule ', ../@LatencyMetric, ' ')),
            f:if($loads/@Scenarios, $of-scenarios,
            concat(f:if(../@Metric = 'ops', 'ops '), x:rate-metrics($lead),
                r:metric-of($awaited | $lead[not($awaited)], 'mean '))),
            ../@LatencyMetric, ' cpu')"/>
        <xsl:with-param name="caption" select="concat(
            f:if(../Point[2],
                concat('At ', f:if(@Mark, concat('the ', f:if(../Point[@Mark][2], 'best '), @Mark),
                'the best setting'), ', ', r:title(.), ' · ')),
            f:if(@Runs &gt; 1, concat(f:if(../Point[2], 'mean', 'Mean'), ' of ', @Runs, ' runs'),
                f:if(../Point[2], 'one run', 'One run')),
            f:if(Target[2], concat(', ', f:plural(count(Target), 'target'), ' together')))"/>
      </xsl:call-template>
    </xsl:for-each>
  </xsl:template>

  <!-- The first five of the named metrics that the Summary or Point in context has. -->
  <xsl:template name="tiles">
    <xsl:param name="names"/>
    <xsl:param name="caption"/>
    <xsl:variable name="holder" select="."/>
    <p class="over"><xsl:value-of select="concat($caption, x:doubt(.))"/></p>
    <dl class="tiles{f:if(x:doubt(.), ' doubted')}">
      <xsl:for-each select="set:distinct(str:tokenize($names))[r:value($holder,
              string())][position() &lt;= 5]">
        <xsl:variable name="figure" select="r:value($holder, string())/.."/>
        <xsl:variable name="test" select="$holder/parent::Experiment"/>
        <div>
          <xsl:call-template name="tile">
            <xsl:with-param name="title" select="f:if(. = 'cpu', 'CPU', x:title-in($test, string()))"/>
            <xsl:with-param name="id" select="."/>
            <xsl:with-param name="shown"
                select="f:if($test, r:estimate($figure, r:overview-unit()), r:shown($holder, string()))"/>
            <xsl:with-param name="margin" select="r:margin($figure[@Name != 'cpu'])"/>
            <xsl:with-param name="meaning" select="x:meaning-in($test, string())"/>
          </xsl:call-template>
        </div>
      </xsl:for-each>
    </dl>
  </xsl:template>

  <!-- To follow the name of a run or a point whose figures must not be used. -->
  <func:function name="x:doubt">
    <xsl:param name="holder"/>
    <func:result select="f:if($holder/@Trust = 'invalid', ' (invalid)',
        f:if($holder/@End != 'complete', ' (unfinished)'))"/>
  </func:function>

  <xsl:template name="tile">
    <xsl:param name="title"/>
    <xsl:param name="id"/>
    <xsl:param name="shown"/>
    <xsl:param name="margin" select="''"/>
    <xsl:param name="meaning" select="''"/>
    <dt><xsl:value-of select="$title"/></dt>
    <dd data-metric="{translate($id, '&lt;&amp;', '')}"
        style="--letters:{string-length($shown) - 0.4 * string-length(substring-after($shown, ' '))}">
      <xsl:value-of select="f:or(substring-before($shown, ' '), $shown)"/>
      <xsl:if test="contains($shown, ' ')">
        <small><xsl:value-of select="concat(' ', substring-after($shown, ' '))"/></small>
      </xsl:if>
    </dd>
    <xsl:if test="$margin"><dd class="spread"><xsl:value-of select="$margin"/></dd></xsl:if>
    <xsl:if test="$meaning"><dd class="meaning"><xsl:value-of select="$meaning"/></dd></xsl:if>
  </xsl:template>

  <!-- Trust -->

  <!-- For stylesheets of your own: what a check saw, without its remedy. -->
  <func:function name="x:evidence">
    <xsl:param name="check"/>
    <func:result select="f:if(contains($check, '. '), concat(substring-before($check, '. '), '.'),
        $check)"/>
  </func:function>

  <!-- What the checks found in the runs that the answer rests on, worst first. -->
  <func:function name="x:findings">
    <xsl:variable name="tree">
      <xsl:call-template name="r:findings">
        <xsl:with-param name="chosen" select="r:witnesses($summaries)"/>
      </xsl:call-template>
    </xsl:variable>
    <func:result select="exsl:node-set($tree)/finding"/>
  </func:function>

  <!-- Each finding is said once: these beside the answer, and the others among the checks. -->
  <func:function name="x:beside-answer">
    <xsl:param name="findings"/>
    <xsl:variable name="same-block" select="r:same-block($summaries)"/>
    <func:result select="set:distinct($findings[@Status != 'not-checked']/@Id)[position() &lt;= 3]/..
        | $findings[$same-block and contains(., $same-block)][1]"/>
  </func:function>

  <xsl:template match="finding" mode="x:finding">
    <xsl:param name="scope" select="@scope"/>
    <p class="finding">
      <b><xsl:value-of select="r:check-title(.)"/><xsl:if test="@Status = 'not-checked'">?</xsl:if></b>
      <xsl:copy-of select="x:prose(concat(., ' '))"/>
      <span><xsl:value-of select="concat('[', @Id, f:if(string($scope), ': '), $scope, ']')"/></span>
    </p>
  </xsl:template>

  <xsl:template name="trust">
    <xsl:variable name="trust" select="r:worst(r:witnesses($summaries)/@Trust)"/>
    <xsl:variable name="findings" select="x:findings()"/>
    <xsl:variable name="shown" select="x:beside-answer($findings)"/>
    <xsl:variable name="more" select="set:difference($findings, $shown)[@Status != 'not-checked']"/>
    <div class="trust {$trust}">
      <p>
        <span class="badge {$trust}">
          <xsl:value-of select="concat('Trust: ', translate($trust, '-', ' '))"/>
        </span>
        <xsl:value-of select="substring-after(r:plain-trust($summaries), '. ')"/>
      </p>
      <xsl:apply-templates select="$shown" mode="x:finding"/>
      <xsl:if test="$more">
        <p class="finding">
          <a href="#checks"><xsl:value-of select="f:plural(count($more), 'more finding')"/></a>
        </p>
      </xsl:if>
    </div>
  </xsl:template>

  <xsl:template name="checks">
    <xsl:variable name="findings" select="x:findings()"/>
    <xsl:variable name="rest" select="set:difference($findings, x:beside-answer($findings))"/>
    <xsl:variable name="raised">
      <xsl:call-template name="r:raised">
        <xsl:with-param name="chosen" select="$summaries[key('r:with-capacity', @Span)]"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="of-probes" select="exsl:node-set($raised)/finding[@aside]"/>
    <xsl:variable name="passed" select="set:distinct(r:witnesses($summaries)/Check/@Id)
        [not(. = ($findings | $of-probes)/@Id)]"/>
    <xsl:variable name="unchecked" select="set:distinct($rest[@Status = 'not-checked']/@Id)/.."/>
    <xsl:if test="$summaries/Check">
      <section id="checks">
        <h2>Checks<span>for things that make a benchmark mislead</span></h2>
        <ul class="checks">
          <xsl:for-each select="$rest[@Status != 'not-checked'][position() &lt;= 100]">
            <xsl:call-template name="x:check-row">
              <xsl:with-param name="status" select="@Status"/>
              <xsl:with-param name="body"><xsl:apply-templates select="." mode="x:finding"/></xsl:with-param>
            </xsl:call-template>
          </xsl:for-each>
          <xsl:if test="$of-probes">
            <xsl:call-template name="x:check-row">
              <xsl:with-param name="status" select="'other-probes'"/>
              <xsl:with-param name="body">
                <p>A search tries loads that are too high on purpose. These findings are of its
                  other tries (probes), not of the runs that confirm the answer.</p>
                <xsl:for-each select="$of-probes[position() &lt;= 100]">
                  <xsl:apply-templates select="." mode="x:finding">
                    <xsl:with-param name="scope" select="f:some(set:distinct(r:title($experiments[@Kind = 'search']/Point
                        [contains(concat(' ', @Checks, ' '), concat(' ', current()/@Id, ' '))])), 3)"/>
                  </xsl:apply-templates>
                </xsl:for-each>
              </xsl:with-param>
            </xsl:call-template>
          </xsl:if>
          <xsl:if test="$unchecked">
            <xsl:call-template name="x:check-row">
              <xsl:with-param name="status" select="'not-checked'"/>
              <xsl:with-param name="body">
                <p>There was no evidence for or against these.</p>
                <xsl:apply-templates select="$unchecked[position() &lt;= 100]" mode="x:finding">
                  <xsl:with-param name="scope" select="''"/>
                </xsl:apply-templates>
              </xsl:with-param>
            </xsl:call-template>
          </xsl:if>
          <xsl:if test="$passed">
            <xsl:call-template name="x:check-row">
              <xsl:with-param name="status" select="'ok'"/>
              <xsl:with-param name="body">
                <p>
                  <xsl:text>None of these was found: </xsl:text>
                  <xsl:for-each select="$passed">
                    <xsl:value-of select="concat(r:check-title(..), f:if(position() = last(), '.', ' · '))"/>
                  </xsl:for-each>
                </p>
              </xsl:with-param>
            </xsl:call-template>
          </xsl:if>
        </ul>
      </section>
    </xsl:if>
  </xsl:template>

  <xsl:template name="x:check-row">
    <xsl:param name="status"/>
    <xsl:param name="body"/>
    <li>
      <div>
        <xsl:call-template name="badge"><xsl:with-param name="status" select="$status"/></xsl:call-template>
      </div>
      <div><xsl:copy-of select="$body"/></div>
    </li>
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
