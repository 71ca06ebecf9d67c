<?xml version="1.0" encoding="UTF-8"?>
<!-- One offline page with no script: the verdict, what to do and how far to trust it, the charts
     that the result calls for, its table and checks, and the detail folded away. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl math set str f r x m">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/facts.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/comparison.xsl"/>
  <xsl:include href="lib/axis.xsl"/>
  <xsl:include href="lib/chart.xsl"/>
  <xsl:include href="lib/html-style.xsl"/>
  <xsl:include href="lib/html-parts.xsl"/>
  <xsl:include href="lib/html-terms.xsl"/>
  <xsl:include href="lib/html-run.xsl"/>
  <xsl:include href="lib/html-scenarios.xsl"/>
  <xsl:include href="lib/html-windows.xsl"/>
  <xsl:include href="lib/html-folds.xsl"/>
  <xsl:include href="lib/html-experiment.xsl"/>
  <xsl:include href="lib/html-survey.xsl"/>
  <xsl:include href="lib/many-html.xsl"/>
  <xsl:output method="html" encoding="UTF-8" indent="no" doctype-system="about:legacy-compat"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile/><Experiment/><Survey/><Warnings/>
    <!-- The runs of $detailed-runs, and those whose Summary must be worked out. -->
    <TimeSpan if="$run &lt;= 200 or $windows">
      <Error/><TestTimeSeconds/><ThreadCount/><CpuUtilization/>
      <Latency if="$windows"/><Latency children="none"/>
      <Iops if="$windows">
        <Bucket attributes="SampleMillisecond Read Write Total ReadAvgLatencyMilliseconds
            WriteAvgLatencyMilliseconds"/>
      </Iops>
      <Thread><Id/><Target><Iops children="none"/><others/></Target></Thread>
      <Summary>
        <Metric/><Check/><Failure/><OutageNote/><Fallback/><Setting/><Power/><Rank/><File/>
        <Load><Series/><Curve/></Load><Counters/><Storage/>
        <Worker if="contains(../@Backend, 'files')"/><Worker children="none"/>
      </Summary>
    </TimeSpan>
    <TimeSpan>
      <Summary>
        <Metric/><Check/><Failure/><OutageNote/><Setting/><Power/><Rank/><File/><Load children="none"/>
        <Storage><Volume/><Device children="none"/></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <xsl:variable name="f:for-people" select="true()"/>

  <!-- These keep the page small enough to send, whatever the result holds. -->
  <xsl:variable name="most-rows" select="500"/>
  <xsl:variable name="most-target-rows" select="1025"/>
  <xsl:variable name="most-sections" select="8"/>
  <!-- The runs whose threads, CPUs and series may be shown. -->
  <xsl:variable name="detailed-runs" select="$summaries[position() &lt;= 200]"/>

  <!-- What the page reports on: experiments, and runs outside them. -->
  <xsl:variable name="subjects" select="$experiments | $plain-runs"/>
  <xsl:variable name="sole" select="$subjects[last() = 1]"/>

  <xsl:variable name="answer" select="r:headline($subjects)"/>
  <xsl:variable name="advice" select="r:advice($subjects)"/>

  <xsl:template match="/Results">
    <html lang="en">
      <head>
        <meta name="viewport" content="width=device-width, initial-scale=1"/>
        <meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"/>
        <link rel="icon" href="data:,"/>
        <meta name="generator" content="diskspd"/>
        <title><xsl:value-of select="concat(f:or(Collection/Headline, $answer), ' · diskspd')"/></title>
        <style><xsl:call-template name="style"/></style>
      </head>
      <body><xsl:apply-templates select="." mode="page"/></body>
    </html>
  </xsl:template>

  <xsl:template match="Results[Collection]" mode="page">
    <main><xsl:apply-templates select="Collection"/></main>
    <footer><xsl:value-of select="$m:footer"/></footer>
  </xsl:template>

  <xsl:template match="Results" mode="page">
    <main>
      <xsl:apply-templates select="$r:survey"/>
      <xsl:if test="not($r:survey)"><xsl:call-template name="findings"/></xsl:if>
      <xsl:if test="$r:warnings">
        <section>
          <h2>Warnings</h2>
          <xsl:for-each select="$r:warnings[position() &lt;= $most-rows]">
            <p class="aside"><xsl:value-of select="."/></p>
          </xsl:for-each>
        </section>
      </xsl:if>
      <section class="folds">
        <h2>Detail</h2>
        <xsl:apply-templates select="$sole" mode="detail"/>
        <xsl:call-template name="background"/>
      </section>
    </main>
    <footer>
      <xsl:value-of select="concat('Measured by ',
          f:if($windows, 'DiskSpd for Windows ', 'diskspd '), System/Tool/Version,
          f:if(System/ProfileHash, concat(' · profile ', System/ProfileHash)))"/>
    </footer>
  </xsl:template>

  <xsl:template name="findings">
    <xsl:call-template name="opening"/>
    <xsl:if test="$r:compared"><xsl:call-template name="overview"/></xsl:if>
    <xsl:if test="$summaries/@Seconds &gt; 0"><xsl:call-template name="trust"/></xsl:if>
    <xsl:if test="$r:compared"><xsl:call-template name="storage"/></xsl:if>
    <xsl:choose>
      <xsl:when test="$sole"><xsl:apply-templates select="$sole" mode="body"/></xsl:when>
      <xsl:otherwise><xsl:call-template name="several-subjects"/></xsl:otherwise>
    </xsl:choose>
    <xsl:if test="not($r:compared)"><xsl:call-template name="storage"/></xsl:if>
    <xsl:call-template name="checks"/>
  </xsl:template>

  <xsl:template name="eyebrow">
    <p class="eyebrow">
      <b>Storage benchmark</b>
      <xsl:for-each select="(System/ComputerName | System/RunTime | System/Label)[string()]">
        <span><xsl:value-of select="."/></span>
      </xsl:for-each>
    </p>
  </xsl:template>

  <xsl:template name="opening">
    <header>
      <xsl:call-template name="eyebrow"/>
      <xsl:call-template name="x:explained">
        <xsl:with-param name="content">
          <xsl:call-template name="heading">
            <xsl:with-param name="level" select="'h1'"/>
            <xsl:with-param name="text" select="$answer"/>
            <xsl:with-param name="subjects" select="$subjects"/>
            <xsl:with-param name="advice" select="$advice"/>
          </xsl:call-template>
          <xsl:if test="$summaries">
            <p class="extent"><b>What was run</b><xsl:value-of select="concat(' ', r:extent())"/></p>
          </xsl:if>
          <xsl:if test="System/Variant">
            <p class="workload"><xsl:value-of select="concat('Variants: ', f:join(System/Variant))"/></p>
          </xsl:if>
          <xsl:apply-templates select="$sole" mode="workload"/>
          <xsl:apply-templates select="$sole" mode="tiles"/>
        </xsl:with-param>
      </xsl:call-template>
    </header>
  </xsl:template>

  <xsl:template name="overview">
    <xsl:variable name="notes"><xsl:call-template name="r:overview-notes"/></xsl:variable>
    <xsl:variable name="table"><xsl:call-template name="r:overview-table"/></xsl:variable>
    <section id="overview">
      <h2>All workloads</h2>
      <xsl:call-template name="x:tables">
        <xsl:with-param name="parts" select="$table"/>
        <xsl:with-param name="names" select="1 + (exsl:node-set($table)/table/row[1]/cell[2] = 'Metric')"/>
      </xsl:call-template>
      <p class="aside"><xsl:value-of select="f:join(exsl:node-set($notes)/note, ' ')"/></p>
    </section>
  </xsl:template>

  <xsl:template name="storage">
    <xsl:if test="$r:placed/entry">
      <section id="storage">
        <h2>The storage that was compared</h2>
        <xsl:call-template name="place">
          <xsl:with-param name="parts"><xsl:call-template name="r:storage-table"/></xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
  </xsl:template>

  <xsl:template name="several-subjects">
    <xsl:if test="$plain-runs[2]">
      <section>
        <xsl:call-template name="chart-card">
          <xsl:with-param name="charts">
            <xsl:variable name="few" select="$plain-runs[last() &lt;= $most-strips]"/>
            <xsl:variable name="of-blocks" select="$few[not(Load/@Scenarios)]"/>
            <xsl:call-template name="scenario-strips">
              <xsl:with-param name="chosen" select="$few[Load/@Scenarios]"/>
            </xsl:call-template>
            <xsl:for-each select="str:tokenize(x:rate-metrics(r:shared-lead($of-blocks)))
                [$of-blocks]">
              <xsl:variable name="metric" select="string()"/>
              <strips id="spans:{.}" title="{x:metric-title(.)}" unit="{r:unit(.)}" from-zero=""
                  note="{x:meaning(.)}">
                <xsl:for-each select="$of-blocks">
                  <row class="s1" label="{r:run-label(.)}{x:doubt(.)}" value="{r:value(., $metric)}"
                      instead="{@End}"/>
                </xsl:for-each>
              </strips>
            </xsl:for-each>
          </xsl:with-param>
        </xsl:call-template>
        <xsl:call-template name="x:tables">
          <xsl:with-param name="most" select="$most-target-rows"/>
          <xsl:with-param name="parts">
            <xsl:call-template name="r:fitted-runs-table">
              <xsl:with-param name="chosen" select="$plain-runs[position() &lt;= $most-rows]"/>
              <xsl:with-param name="most" select="$most-target-rows"/>
            </xsl:call-template>
          </xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
    <xsl:variable name="told" select="set:difference($r:compared, r:beyond-overview($r:compared))/@Span"/>
    <xsl:if test="$told"><h2 class="parts">Each workload</h2></xsl:if>
    <xsl:for-each select="$subjects">
      <xsl:sort select="@Span" data-type="number"/>
      <xsl:variable name="section">
        <xsl:if test="position() &lt;= $most-sections or @End != 'complete' or self::Experiment
            and position() &lt;= $most-rows">
          <xsl:apply-templates select="." mode="section">
            <xsl:with-param name="whole" select="position() &lt;= $most-sections"/>
          </xsl:apply-templates>
        </xsl:if>
      </xsl:variable>
      <xsl:choose>
        <!-- The table of all workloads has said what matters of these. -->
        <xsl:when test="@Span = $told and string($section)">
          <xsl:call-template name="fold">
            <xsl:with-param name="title" select="f:or(r:distinction(.), @Name)"/>
            <xsl:with-param name="body" select="$section"/>
          </xsl:call-template>
        </xsl:when>
        <xsl:otherwise><xsl:copy-of select="$section"/></xsl:otherwise>
      </xsl:choose>
    </xsl:for-each>
    <xsl:if test="$subjects[$most-sections + 1]">
      <p class="aside">
        <xsl:value-of select="concat('Only the first ', $most-sections,
            ' time spans are drawn. The CSV report has every run.')"/>
      </p>
    </xsl:if>
  </xsl:template>

  <xsl:template match="Experiment | Summary" mode="section">
    <xsl:param name="whole"/>
    <article>
      <p class="eyebrow">
        <b><xsl:value-of select="concat('Time span ', @Span)"/></b>
        <xsl:for-each select="r:span(@Span)/@Name">
          <span><xsl:value-of select="."/></span>
        </xsl:for-each>
      </p>
      <xsl:call-template name="x:explained">
        <xsl:with-param name="content">
          <xsl:variable name="own" select="f:if(Advice, r:advice(.))"/>
          <xsl:call-template name="heading">
            <xsl:with-param name="level" select="'h2'"/>
            <xsl:with-param name="text" select="r:headline(.)"/>
            <xsl:with-param name="subjects" select="."/>
            <xsl:with-param name="advice" select="f:if($own != $advice and not($r:compared), $own)"/>
            <xsl:with-param name="told" select="$answer"/>
          </xsl:call-template>
          <xsl:apply-templates select="self::*[$whole]" mode="workload"/>
          <xsl:apply-templates select="self::*[$whole]" mode="tiles"/>
        </xsl:with-param>
      </xsl:call-template>
      <xsl:if test="$whole">
        <xsl:apply-templates select="." mode="body"/>
        <div class="folds"><xsl:apply-templates select="." mode="detail"/></div>
      </xsl:if>
    </article>
  </xsl:template>

  <xsl:template match="Summary" mode="body">
    <xsl:variable name="tabled" select="self::*[@Seconds &gt; 0 and ($sole or not($plain-runs[2]))]"/>
    <xsl:apply-templates select="$tabled[Load/@Scenarios]" mode="scenarios"/>
    <xsl:apply-templates select="self::*[Rank]" mode="hosts"/>
    <xsl:if test="$tabled and r:block-rows(.)">
      <section>
        <h2><xsl:value-of select="f:if(Load/@Scenarios, 'Block targets', 'Targets')"/></h2>
        <xsl:call-template name="x:tables">
          <xsl:with-param name="most" select="$most-target-rows"/>
          <xsl:with-param name="parts">
            <xsl:call-template name="r:fitted-block-table">
              <xsl:with-param name="chosen" select="."/>
              <xsl:with-param name="most" select="$most-target-rows"/>
            </xsl:call-template>
          </xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
    <section>
      <xsl:apply-templates select="set:intersection(., $detailed-runs)" mode="charts"/>
    </section>
  </xsl:template>

  <xsl:template match="Summary" mode="scenarios">
    <section class="scenarios">
      <h2><xsl:value-of select="r:example-title(.)"/></h2>
      <xsl:call-template name="x:tables">
        <xsl:with-param name="most" select="$most-target-rows"/>
        <xsl:with-param name="parts">
          <xsl:call-template name="r:scenario-tables">
            <xsl:with-param name="chosen" select="."/>
            <xsl:with-param name="most" select="$most-target-rows"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </section>
  </xsl:template>

  <xsl:template match="Summary" mode="detail">
    <xsl:apply-templates select="set:intersection(., $detailed-runs)" mode="folds"/>
  </xsl:template>

  <xsl:template match="Experiment" mode="body">
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <xsl:if test="Baseline/Difference">
      <section>
        <h2>What differs from the baseline</h2>
        <xsl:call-template name="x:tables">
          <xsl:with-param name="parts">
            <xsl:call-template name="differences-table"/>
          </xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
    <section>
      <xsl:apply-templates select="." mode="charts"/>
      <xsl:apply-templates select="x:example(.)[not($own[2])]" mode="charts"/>
    </section>
    <xsl:apply-templates select="r:hosts-run($own)" mode="hosts"/>
    <xsl:if test="Table/Row">
      <section>
        <h2>
          <xsl:value-of select="f:if(@Kind = 'search', 'Every load tried',
              f:if(Table/Row[2], 'Every setting tried', 'All figures'))"/>
          <span><xsl:value-of select="f:if(Table/Row[26], f:count(count(Table/Row)))"/></span>
        </h2>
        <xsl:call-template name="x:tables">
          <xsl:with-param name="names" select="count(Axis)"/>
          <xsl:with-param name="parts">
            <xsl:call-template name="points-table">
              <xsl:with-param name="rows"
                  select="Table/Row[last() &lt;= $most-rows or @Brief = 'true']"/>
            </xsl:call-template>
          </xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
    <xsl:apply-templates select="r:scenario-example(.)" mode="scenarios"/>
    <xsl:if test="TargetTable">
      <section class="targets">
        <h2>Targets<span>worst first</span></h2>
        <xsl:call-template name="x:tables">
          <xsl:with-param name="most" select="$most-target-rows"/>
          <xsl:with-param name="parts">
            <xsl:call-template name="r:targets-table">
              <xsl:with-param name="most" select="$most-target-rows"/>
            </xsl:call-template>
          </xsl:with-param>
        </xsl:call-template>
      </section>
    </xsl:if>
  </xsl:template>

  <!-- The point that the headline figures are of: a marked one, the only one, or the best. An
       invalid one is taken only if all are. -->
  <func:function name="x:lead-point">
    <xsl:param name="experiment"/>
    <xsl:variable name="any-valid" select="boolean($experiment/Point[Metric][@Trust != 'invalid'])"/>
    <xsl:variable name="measured"
        select="$experiment/Point[Metric][@Trust != 'invalid' or not($any-valid)]"/>
    <xsl:variable name="any-marked" select="boolean($measured/@Mark)"/>
    <xsl:variable name="candidates" select="$measured[@Mark or not($any-marked)]"/>
    <xsl:variable name="values" select="r:value($candidates, string($experiment/@Metric))"/>
    <xsl:variable name="lower" select="r:unit($experiment/@Metric) = 'ms'
        or r:unit($experiment/@Metric) = 'seconds'"/>
    <func:result select="(math:highest($values)[not($lower)]
        | math:lowest($values)[$lower])[1]/../.."/>
  </func:function>

  <!-- The run whose detail stands for an experiment's: one of its lead point, if that was
       loaded. -->
  <func:function name="x:example">
    <xsl:param name="experiment"/>
    <xsl:variable name="own" select="$detailed-runs[@Span = $experiment/@Span][@Seconds &gt; 0]"/>
    <xsl:variable name="point" select="x:lead-point($experiment)/@Id"/>
    <xsl:variable name="leading" select="$own[@Point = $point]"/>
    <func:result select="($leading | $own[not($leading)])[1]"/>
  </func:function>

  <xsl:template match="Experiment" mode="detail">
    <xsl:variable name="several" select="key('runs-of-span', @Span)[2]"/>
    <xsl:for-each select="x:example(.)">
      <xsl:if test="$several">
        <details>
          <summary>One run over time<span><xsl:value-of select="r:run-label(.)"/></span></summary>
          <xsl:apply-templates select="." mode="charts"/>
        </details>
      </xsl:if>
      <xsl:apply-templates select="." mode="folds">
        <xsl:with-param name="of" select="f:if($several, r:run-label(.))"/>
      </xsl:apply-templates>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Summary" mode="hosts">
    <section class="hosts">
      <h2>Hosts<span><xsl:value-of select="r:hosts-title(.)"/></span></h2>
      <xsl:call-template name="x:tables">
        <xsl:with-param name="parts">
          <xsl:call-template name="hosts-table">
            <xsl:with-param name="most" select="64"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </section>
  </xsl:template>

  <xsl:template name="background">
    <xsl:call-template name="fold">
      <xsl:with-param name="title" select="'Machine'"/>
      <xsl:with-param name="hint" select="System/ProcessorName"/>
      <xsl:with-param name="body">
        <facts>
          <xsl:apply-templates mode="facts"
              select="System | (System/Storage | ($summaries/Storage)[1])[1][not($r:placed/entry)]"/>
        </facts>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:for-each select="Profile/Description[normalize-space()]">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'About the profile'"/>
        <xsl:with-param name="hint" select="'as its author describes it'"/>
        <xsl:with-param name="body">
          <p class="aside">Options can change a profile, so any size or length in this text may not be
            that of this test. The top of the page says what was run.</p>
          <blockquote><xsl:value-of select="normalize-space()"/></blockquote>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:for-each select="Profile">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Profile'"/>
        <xsl:with-param name="body">
          <pre><xsl:apply-templates select="." mode="source"/></pre>
        </xsl:with-param>
      </xsl:call-template>
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Run it again'"/>
        <xsl:with-param name="body">
          <xsl:for-each select="$system/CommandLine[position() &lt;= $most-rows]">
            <pre><xsl:value-of select="r:command(.)"/></pre>
          </xsl:for-each>
          <p class="aside">Given the XML result, diskspd runs the profile inside it:</p>
          <pre>
            <xsl:value-of select="concat('diskspd -X result.xml',
                f:if($windows, ' --set Path=FILE'))"/>
          </pre>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
