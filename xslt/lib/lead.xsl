<?xml version="1.0" encoding="UTF-8"?>
<!-- What a report for people leads with: the verdict, one piece of advice, and how much was
     measured. Needs format.xsl, parts.xsl and summaries.xsl.

     The `subjects` are any of $experiments and $plain-runs. Such a report also declares
     $f:for-people as true (see audience.xsl), gives r:detail below the headline in place of an
     Answer, and shows the metrics of points by r:estimate and r:margin. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set f r">

  <xsl:include href="terms.xsl"/>
  <xsl:include href="survey.xsl"/>

  <!-- The Summary elements behind some subjects. -->
  <func:function name="r:runs-of">
    <xsl:param name="subjects"/>
    <xsl:choose>
      <xsl:when test="not($subjects/self::Experiment)"><func:result select="$subjects"/></xsl:when>
      <xsl:when test="not($subjects[2])">
        <func:result select="r:find('runs-of-span', $subjects/@Span)"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="numbers" select="concat(' ', f:join($subjects/@Span, ' '), ' ')"/>
        <func:result select="$summaries[contains($numbers, concat(' ', @Span, ' '))]"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The finding that weighs most on one subject's figures, or no node. -->
  <func:function name="r:main-finding">
    <xsl:param name="subject"/>
    <xsl:variable name="raised"
        select="($subject/Finding | $subject/Check)[@Status = 'invalid' or @Status = 'suspect']"/>
    <xsl:variable name="invalid" select="$raised[@Status = 'invalid']"/>
    <xsl:variable name="grave" select="$invalid
        | $raised[not($invalid)][@Id = 'cache'][r:check-words(.)/@voids]"/>
    <xsl:variable name="lagging" select="$raised[not($grave)][@Id = 'straggler']"/>
    <func:result select="($grave | $lagging | $raised[not($grave or $lagging)])[1]"/>
  </func:function>

  <!-- The states of a subject, the most pressing first. A run went wrong (broken), a limit was
       missed, a run or the batch was stopped, the figures are invalid, a limit is undecided, memory
       was measured in place of the storage, every limit was met, or there are only figures. -->
  <xsl:variable name="r:states"
      select="' broken fail stopped invalid inconclusive memory pass figures '"/>

  <func:function name="r:state">
    <xsl:param name="subject"/>
    <xsl:variable name="ends" select="r:runs-of($subject)/@End"/>
    <xsl:choose>
      <xsl:when test="$ends[. != 'complete' and . != 'interrupted']"><func:result select="'broken'"/></xsl:when>
      <xsl:when test="r:has-unlimited-errors($subject)"><func:result select="'broken'"/></xsl:when>
      <xsl:when test="$subject/@Verdict = 'fail'"><func:result select="'fail'"/></xsl:when>
      <xsl:when test="$subject/@End = 'interrupted' or $subject/@Complete = 'false'">
        <func:result select="'stopped'"/>
      </xsl:when>
      <xsl:when test="$subject/@Trust = 'invalid'"><func:result select="'invalid'"/></xsl:when>
      <xsl:when test="$subject/@Verdict = 'inconclusive'"><func:result select="'inconclusive'"/></xsl:when>
      <xsl:when test="r:check-words(r:main-finding($subject))/@voids"><func:result select="'memory'"/></xsl:when>
      <xsl:when test="$subject/@Verdict = 'pass'"><func:result select="'pass'"/></xsl:when>
      <xsl:otherwise><func:result select="'figures'"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The first of the subjects in the most pressing state. -->
  <func:function name="r:most-pressing">
    <xsl:param name="subjects"/>
    <xsl:variable name="ranks">
      <xsl:for-each select="$subjects">
        <rank at="{position()}">
          <xsl:value-of select="string-length(substring-before($r:states, concat(' ', r:state(.), ' ')))"/>
        </rank>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="at" select="number(math:lowest(exsl:node-set($ranks)/rank)[1]/@at)"/>
    <func:result select="$subjects[$at]"/>
  </func:function>

  <!-- Whether these are all the subjects there are, and the batch ended before a later time span. -->
  <func:function name="r:lacks-spans">
    <xsl:param name="subjects"/>
    <func:result select="count($subjects) = count($experiments) + count($plain-runs)
        and count(set:distinct($subjects/@Span)) &lt; count($spans)"/>
  </func:function>

  <func:function name="r:subject-name">
    <xsl:param name="subject"/>
    <func:result select="f:if(string($subject/@Name) and $subject/@Name != concat('span', $subject/@Span),
        $subject/@Name, concat('time span ', $subject/@Span))"/>
  </func:function>

  <!-- The headline -->

  <!-- One sentence. Whatever is wrong comes before any figure. -->
  <func:function name="r:headline">
    <xsl:param name="subjects"/>
    <xsl:variable name="first" select="r:most-pressing($subjects)"/>
    <xsl:variable name="state" select="r:state($first)"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="$r:survey"><xsl:value-of select="$r:survey/Headline"/></xsl:when>
        <xsl:when test="not($subjects)">The result holds no runs.</xsl:when>
        <xsl:when test="contains('memory pass figures', $state) and r:lacks-spans($subjects)">
          <xsl:value-of select="concat('Unfinished: only ', count(set:distinct($subjects/@Span)), ' of ',
              count($spans), ' time spans ran.')"/>
        </xsl:when>
        <xsl:when test="not($subjects[2])"><xsl:value-of select="r:headline-of($first, $state)"/></xsl:when>
        <xsl:when test="$state = 'figures'"><xsl:value-of select="r:joint-figures($subjects)"/></xsl:when>
        <xsl:when test="$state = 'pass' and $subjects[@Verdict = 'pass'][2]">
          <xsl:value-of select="concat('Passed: every limit was met, in ',
              count($subjects[@Verdict = 'pass']), ' time spans.')"/>
        </xsl:when>
        <xsl:otherwise>
          <!-- Each of these begins with a verdict and a colon. -->
          <xsl:variable name="own" select="r:headline-of($first, $state)"/>
          <xsl:variable name="more" select="count($subjects[r:state(.) = $state]) - 1"/>
          <xsl:value-of select="concat(substring-before($own, ':'), ' in ', r:subject-name($first),
              f:if($more, concat(' (and ', f:count($more), ' more)')), ':', substring-after($own, ':'))"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="f:one-line($text)"/>
  </func:function>

  <func:function name="r:headline-of">
    <xsl:param name="subject"/>
    <xsl:param name="state"/>
    <xsl:variable name="cause" select="r:check-words(r:main-finding($subject))"/>
    <xsl:variable name="gate" select="f:if($subject/@Verdict = 'inconclusive', 'Inconclusive')"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="$state = 'broken' and r:has-unlimited-errors($subject)">
          <xsl:text>Failed: requests failed, and no limit on errors or outage allows that.</xsl:text>
        </xsl:when>
        <xsl:when test="$state = 'broken'">
          <xsl:variable name="run" select="r:runs-of($subject)[@End != 'complete' and @End != 'interrupted'][1]"/>
          <xsl:value-of select="concat('Failed: ', f:if($subject/self::Summary, 'the', 'a'), ' run ',
              f:if($run/@End = 'hung', 'hung', 'ended in an error'), r:ended-when($run), '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'stopped' and $subject/@Provisional">
          <xsl:value-of select="concat('Cut short: the run was last saved', r:ended-when($subject), '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'stopped' and $subject/self::Summary">
          <xsl:value-of select="concat('Interrupted: the run was stopped', r:ended-when($subject), '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'stopped'">
          <xsl:value-of select="concat(f:or($gate, 'Unfinished'), ': the test was stopped after ',
              f:plural($subject/@Runs, 'complete run'), '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'invalid'">
          <xsl:value-of select="concat(f:or($gate, f:if(r:spoilt-points($subject), 'Partly invalid', 'Invalid')),
              ': ', r:where-spoilt($subject), $cause, '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'memory'">
          <xsl:value-of select="concat(f:if($subject/@Verdict = 'pass', 'Passed, but in doubt', 'In doubt'), ': ',
              r:where-spoilt($subject), $cause, '.')"/>
        </xsl:when>
        <xsl:when test="$subject/Headline"><xsl:value-of select="r:qualified($subject, $state)"/></xsl:when>
        <xsl:when test="$subject/self::Summary"><xsl:value-of select="r:run-figures($subject)"/></xsl:when>
        <!-- Release 1.0 stored no headline. -->
        <xsl:when test="$state = 'figures'"><xsl:value-of select="r:stored-figures($subject)"/></xsl:when>
        <xsl:otherwise>
          <xsl:variable name="limits" select="$subject/Requirement[@Verdict = $state]"/>
          <xsl:value-of select="concat(
              f:if($state = 'pass', 'Passed: ', f:if($state = 'fail', 'Failed: the storage did not keep to ',
                  'Inconclusive: the runs do not show ')),
              f:or(f:some(set:distinct($limits), 2), 'that the limits hold'), '.')"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- An experiment's own Headline, and what casts doubt on most of the runs behind good news. -->
  <func:function name="r:qualified">
    <xsl:param name="test"/>
    <xsl:param name="state"/>
    <xsl:variable name="behind" select="r:runs-behind($test)"/>
    <xsl:variable name="finding"
        select="math:highest($test[contains('pass figures', $state)]/Finding/@Runs[2 * . &gt; $behind])[1]/.."/>
    <func:result select="f:if($finding, concat(substring($test/Headline, 1, string-length($test/Headline) - 1),
        ' (but ', r:check-words($finding), ').'), $test/Headline)"/>
  </func:function>

  <func:function name="r:ended-when">
    <xsl:param name="run"/>
    <func:result select="f:if($run/@Seconds &gt; 0, concat(' after ', f:time($run/@Seconds * 1000)),
        ' before anything was measured')"/>
  </func:function>

  <!-- The points of an experiment that its main finding spoils, unless that is all of them. -->
  <func:function name="r:spoilt-points">
    <xsl:param name="subject"/>
    <xsl:variable name="finding" select="r:main-finding($subject)"/>
    <xsl:variable name="measured" select="$subject[@Kind != 'search']/Point[@Runs &gt; 0]"/>
    <xsl:variable name="spoilt" select="$measured[@Trust = 'invalid' or $finding/@Status != 'invalid'
        and contains(concat(' ', @Checks, ' '), concat(' ', $finding/@Id, ' '))]"/>
    <func:result select="$spoilt[count($spoilt) &lt; count($measured)]"/>
  </func:function>

  <func:function name="r:where-spoilt">
    <xsl:param name="subject"/>
    <xsl:variable name="points" select="r:spoilt-points($subject)"/>
    <xsl:variable name="finding" select="r:main-finding($subject)"/>
    <xsl:variable name="targets"
        select="$subject/Check[@Id = $finding/@Id and @Status = $finding/@Status]/@For"/>
    <func:result select="f:if($points, concat('with ', f:some(r:title($points), 1), ', '),
        f:if($targets and count($targets) &lt; count($subject/Load), concat('for ', f:some($targets, 1), ', ')))"/>
  </func:function>

  <!-- What a run came to, in one sentence. -->
  <func:function name="r:run-figures">
    <xsl:param name="summary"/>
    <xsl:choose>
      <xsl:when test="$summary/Load/@Scenarios">
        <func:result select="concat(r:scenario-lead($summary), '.')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="r:block-headline($summary)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The marked point of an experiment, or else its fastest, in one sentence. -->
  <func:function name="r:stored-figures">
    <xsl:param name="test"/>
    <xsl:variable name="all" select="$test/Point/Metric[@Name = $test/@Metric]"/>
    <xsl:variable name="marked" select="$all[../@Mark]"/>
    <xsl:variable name="figure" select="math:highest($marked/@Value | $all[not($marked)]/@Value)[1]/.."/>
    <func:result select="f:if($figure and ($marked or $test/@Kind != 'search'), concat(
        f:if($marked, f:if($test/@Kind = 'search', 'Capacity at ', 'Knee at '), f:if($all[2], 'Highest at ')),
        r:title($figure/..), f:if(string(r:title($figure/..)), ': '), r:estimate($figure),
        f:if(r:unit($figure/@Name) = 'count', f:if($figure/@Name = 'iops', ' IOPS', ' a second')), '.'),
        'No answer: the runs found none.')"/>
  </func:function>

  <!-- The experiment that lost the most against the baseline, or gained the least; or no node. -->
  <func:function name="r:worst-against-baseline">
    <xsl:param name="subjects"/>
    <xsl:variable name="changes" select="$subjects/Point[@Against = 'baseline']/Change"/>
    <xsl:variable name="slowest"
        select="math:lowest($changes[@Name = ../../@Metric and @Name != 'seconds']/@Percent)[1]"/>
    <!-- At a set rate, only the latency tells. -->
    <xsl:variable name="longest" select="math:highest($changes[@Name = 'mean'
        or @Name = 'seconds' and @Name = ../../@Metric]/@Percent)[1]"/>
    <xsl:variable name="by-time"
        select="$longest[not($slowest) or (100 + .) * (100 + $slowest) &gt; 10000]"/>
    <func:result select="($by-time | $slowest[not($by-time)])/ancestor::Experiment"/>
  </func:function>

  <!-- Several subjects, none of which has a verdict or a fault. -->
  <func:function name="r:joint-figures">
    <xsl:param name="subjects"/>
    <xsl:variable name="picks" select="r:picks($subjects)"/>
    <xsl:variable name="figures"
        select="$subjects/Point/Metric[@Name = f:if(r:overview-unit(), 'mibps', ../../@Metric)]"/>
    <xsl:variable name="top" select="math:highest($figures/@Value)[1]/.."/>
    <xsl:choose>
      <xsl:when test="not($subjects/self::Experiment)">
        <func:result select="r:plain-range($subjects)"/>
      </xsl:when>
      <xsl:when test="r:worst-against-baseline($subjects)">
        <xsl:variable name="test" select="r:worst-against-baseline($subjects)"/>
        <func:result select="concat('The worst of ', count($subjects), ' time spans is ', r:subject-name($test),
            ': ', r:headline-of($test, 'figures'))"/>
      </xsl:when>
      <xsl:when test="$picks and not($picks != $picks)">
        <func:result select="concat('The fastest is ', $picks[1], ', in ', count($picks), ' of ',
            count($subjects), ' workloads.')"/>
      </xsl:when>
      <xsl:when test="$picks"><func:result select="'Which is fastest depends on the workload.'"/></xsl:when>
      <xsl:when test="$top and not($subjects/self::Summary or $figures/@Name != $figures/@Name
          or $top/@Name = 'seconds' or $subjects/@Kind = 'search')">
        <func:result select="concat('From ',
            r:estimate(math:lowest($figures/@Value)[1]/.., r:overview-unit()), ' to ',
            r:estimate($top, r:overview-unit()),
            f:if(r:unit($top/@Name) = 'count', f:if($top/@Name = 'iops', ' IOPS', ' a second')),
            ', depending on the workload.')"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="test" select="$subjects[self::Experiment][last()]"/>
        <func:result select="concat(r:subject-name($test), ' (one of ', count($subjects), ' time spans): ',
            r:headline-of($test, 'figures'))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The labels of the points that comparisons advise to pick. -->
  <func:function name="r:picks">
    <xsl:param name="subjects"/>
    <func:result select="r:title($subjects/Point[@Id = ../Advice/@Pick])"/>
  </func:function>

  <!-- What an experiment's Answer or a run says beyond the headline of that subject alone. -->
  <func:function name="r:detail">
    <xsl:param name="subject"/>
    <xsl:variable name="told" select="r:headline-of($subject, r:state($subject))"/>
    <xsl:choose>
      <xsl:when test="$subject/Headline and r:qualified($subject, r:state($subject)) = $told"><func:result select="string($subject/Detail)"/></xsl:when>
      <xsl:when test="$subject/Answer"><func:result select="string($subject/Answer)"/></xsl:when>
      <xsl:when test="starts-with(r:run-answer($subject), $told)">
        <func:result select="normalize-space(substring-after(r:run-answer($subject), $told))"/>
      </xsl:when>
      <xsl:otherwise><func:result select="r:run-answer($subject)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- The same for the runs outside experiments, below the headline of the whole result. -->
  <func:function name="r:plain-detail">
    <xsl:variable name="told" select="r:headline($experiments | $plain-runs)"/>
    <xsl:variable name="whole" select="r:plain-answer($plain-runs)"/>
    <xsl:variable name="rest"
        select="f:if(starts-with($whole, $told), normalize-space(substring-after($whole, $told)), $whole)"/>
    <xsl:variable name="power" select="$plain-runs[not($plain-runs[2])]/Power"/>
    <func:result select="concat($rest, f:if($power, concat(f:if($rest, ' '), 'Power: ', $power, '.')))"/>
  </func:function>

  <!-- The advice -->

  <!-- The one thing to do next, in a sentence or two. -->
  <func:function name="r:advice">
    <xsl:param name="subjects"/>
    <xsl:variable name="first" select="r:most-pressing($subjects)"/>
    <xsl:variable name="state" select="r:state($first)"/>
    <xsl:variable name="picks" select="r:picks($subjects)"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="$r:survey"><xsl:value-of select="$r:survey/Advice"/></xsl:when>
        <xsl:when test="not($subjects)">Run the test again.</xsl:when>
        <xsl:when test="contains('memory pass figures', $state) and r:lacks-spans($subjects)">
          <xsl:value-of select="r:advice-of($first, 'stopped')"/>
        </xsl:when>
        <xsl:when test="contains('pass figures', $state) and $subjects[Point/@Mark = 'capacity'][2]">
          <xsl:text>Plan for at most </xsl:text>
          <xsl:for-each select="($subjects/Point[@Mark = 'capacity'])[position() &lt;= 4]">
            <xsl:value-of select="concat(r:title(.), ' (', r:subject-name(..), ')', f:if(position() = last(), '', ' or '))"/>
          </xsl:for-each>
          <xsl:text>, and leave room for peaks.</xsl:text>
        </xsl:when>
        <xsl:when test="$state = 'figures' and $first/../Survey">
          <xsl:text>These are means, with any burst in them. Read the two surveys' own reports side by side.</xsl:text>
        </xsl:when>
        <xsl:when test="not($subjects[2]) or $state != 'figures'">
          <xsl:value-of select="r:advice-of($first, $state)"/>
        </xsl:when>
        <xsl:when test="r:worst-against-baseline($subjects)">
          <xsl:value-of select="r:advice-of(r:worst-against-baseline($subjects), $state)"/>
        </xsl:when>
        <xsl:when test="$picks and not($picks != $picks)">
          <xsl:value-of select="concat('Pick ', $picks[1], f:if(count($picks) = count($subjects),
              ': it is ahead in every workload.', ', unless the table shows that a workload you need does better elsewhere.'))"/>
        </xsl:when>
        <xsl:when test="$picks">
          <xsl:text>Pick by the workload that matters most to you: </xsl:text>
          <xsl:for-each select="$picks[position() &lt;= 3]">
            <xsl:value-of select="concat(., ' for ', r:subject-name(../..), f:if(position() = last(), '.', '; '))"/>
          </xsl:for-each>
        </xsl:when>
        <xsl:when test="count($subjects/Advice) = count($subjects) and not($subjects/Advice != $subjects/Advice)">
          <xsl:value-of select="$first/Advice"/>
        </xsl:when>
        <xsl:when test="count($subjects/self::Experiment) = 1">
          <xsl:value-of select="r:advice-of($subjects/self::Experiment, $state)"/>
        </xsl:when>
        <xsl:when test="$subjects/self::Summary[@Trust = 'suspect']">
          <xsl:value-of select="r:advice-of($subjects[self::Summary][@Trust = 'suspect'][1], $state)"/>
        </xsl:when>
        <xsl:otherwise>Plan with the figures of the workload that is most like yours, not with the highest.</xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="f:one-line($text)"/>
  </func:function>

  <func:function name="r:advice-of">
    <xsl:param name="subject"/>
    <xsl:param name="state"/>
    <xsl:variable name="finding" select="r:main-finding($subject)"/>
    <xsl:variable name="cause" select="r:check-words($finding)"/>
    <xsl:variable name="flattery"
        select="r:check-words($subject/Finding[r:check-words(.)/@flatters][1])[@flatters]"/>
    <xsl:variable name="text">
      <xsl:choose>
        <xsl:when test="r:has-unlimited-errors($subject)">Find the cause of the errors. To test a failover, set a limit on outage.</xsl:when>
        <xsl:when test="$state = 'broken'">Do not use these figures. Find the cause of the error, then run again.</xsl:when>
        <xsl:when test="$state = 'stopped'">Let the test finish before you decide anything: run it again. If it had an XML --out, --resume continues it.</xsl:when>
        <xsl:when test="$state = 'invalid' or $state = 'memory'">
          <xsl:value-of select="concat(f:if($state = 'invalid', 'Do not use ', 'Do not judge the storage by '),
              f:if(r:spoilt-points($subject), 'those', 'these'), ' figures. ', r:remedy($cause))"/>
        </xsl:when>
        <xsl:when test="$state = 'pass' and $flattery and not($subject/Point/@Mark)">
          <xsl:value-of select="concat('Do not accept the storage yet: ', $flattery, '. ', r:remedy($flattery))"/>
        </xsl:when>
        <xsl:when test="$state = 'pass' and $finding/@Id = 'straggler'">
          <xsl:value-of select="r:remedy($cause)"/>
        </xsl:when>
        <xsl:when test="$subject/Advice"><xsl:value-of select="$subject/Advice"/></xsl:when>
        <xsl:when test="$state = 'fail'">Do not accept the storage for this workload.</xsl:when>
        <xsl:when test="$state = 'inconclusive'">Do not decide yet. Run again for longer, with more rounds (--repeat).</xsl:when>
        <xsl:when test="$subject/Point/@Mark">
          <xsl:value-of select="concat(f:if($subject/@Kind = 'search', 'Plan for at most ', 'Use '),
              f:join(r:title($subject/Point[@Mark][position() &lt;= 4]), ' or '), '.')"/>
        </xsl:when>
        <xsl:when test="$state = 'pass'">Accept the storage for this workload.</xsl:when>
        <xsl:when test="$finding/@Id = 'straggler'"><xsl:value-of select="r:remedy($cause)"/></xsl:when>
        <xsl:when test="$finding">
          <xsl:value-of select="concat('Take these figures as rough: ', $cause, '. ', r:remedy($cause))"/>
        </xsl:when>
        <xsl:when test="r:span($subject/self::Summary/@Span)/Load = 0">The Load is 0, so this says nothing of the storage's speed. To compare idling with work, use --vary Load=0,50,100.</xsl:when>
        <xsl:when test="$subject/@Trust = 'not-checked'">Make sure that no cache served the I/O before you plan with these figures: nothing here shows it.</xsl:when>
        <xsl:when test="$subject/@Runs &gt; 1">Plan with these figures only for a workload like this one.</xsl:when>
        <xsl:otherwise>Before you plan with these figures, run again with --repeat 5 to see how much they vary.</xsl:otherwise>
      </xsl:choose>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- As plain text -->

  <func:function name="r:lead-lines">
    <xsl:param name="subjects"/>
    <func:result select="concat(f:wrap(r:headline($subjects)), f:wrap(concat('Advice: ', r:advice($subjects))))"/>
  </func:function>

  <!-- An empty line, and the terms that a text uses. -->
  <func:function name="r:term-lines">
    <xsl:param name="text"/>
    <xsl:variable name="lines">
      <xsl:for-each select="r:terms-in($text)">
        <xsl:value-of select="concat(f:if(position() = 1, concat($nl, 'Terms:', $nl)),
            f:wrap(concat(@name, ': ', .), '  '))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="string($lines)"/>
  </func:function>

  <!-- How much was measured -->

  <xsl:key name="r:loads-on" match="Summary[@Round = 1]/Load" use="@Path"/>

  <!-- As it was run, whatever a Description says: "6 runs, 12.0 s measured in all, on 256 MiB of
       data." Empty if nothing ran. -->
  <func:function name="r:extent">
    <xsl:variable name="sizes">
      <xsl:for-each select="set:distinct($summaries[@Round = 1]/Load/@Path)">
        <xsl:variable name="loads" select="key('r:loads-on', .)"/>
        <xsl:variable name="run" select="generate-id(../..)"/>
        <!-- Targets that share a path may each have a part of it. -->
        <xsl:variable name="used" select="f:max(math:max($loads/@RangeBytes),
            sum($loads[generate-id(..) = $run]/@RangeBytes))"/>
        <!-- Bytes is the size of one file, and a path can name one for each rank or host. -->
        <xsl:variable name="files" select="f:max(1, f:if(contains(., '{rank}'), count(../../Rank),
            count(set:distinct(../../Rank/@Host[contains(current(), '{host}')]))))"/>
        <xsl:variable name="whole" select="$files * math:max($loads/@Bytes[. &gt;= 0])"/>
        <bytes><xsl:value-of select="f:integer(f:if($used &gt; 0 and $used &lt; $whole, $used, f:max($whole, 0)))"/></bytes>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="bytes" select="sum(exsl:node-set($sizes)/bytes[. &gt; 0])"/>
    <!-- A report need not read the runs that an Experiment has added up. -->
    <xsl:variable name="others" select="$summaries[@End != 'complete' or not(r:find('r:experiment', @Span))]"/>
    <xsl:variable name="count" select="count($others[@End != 'interrupted' or @Seconds &gt; 0]) + sum($experiments/@Runs)"/>
    <xsl:variable name="unsummed">
      <xsl:for-each select="$experiments[not(@MeasuredSeconds)]">
        <xsl:variable name="own" select="r:runs-of(.)[@End = 'complete']"/>
        <seconds><xsl:value-of select="f:fixed(@Runs * f:ratio(sum($own/@Seconds), count($own)), 6)"/></seconds>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="seconds"
        select="sum($others/@Seconds) + sum($experiments/@MeasuredSeconds) + sum(exsl:node-set($unsummed)/seconds)"/>
    <func:result select="f:if($summaries, concat(f:plural($count, 'run'), ', ',
        f:if($seconds &lt; 120, f:time($seconds * 1000), f:if($seconds &lt; 7200,
            concat(f:significant($seconds div 60, 3), ' minutes'),
            concat(f:significant($seconds div 3600, 3), ' hours'))),
        ' measured', f:if($count &gt; 1, ' in all'),
        f:if($bytes &gt; 0, concat(', on ', f:bytes($bytes), ' of data')), '.'))"/>
  </func:function>
</xsl:stylesheet>
