<?xml version="1.0" encoding="UTF-8"?>
<!-- The detail of one run, which the page folds away. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:math="http://exslt.org/math"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    exclude-result-prefixes="exsl math str f r">

  <xsl:template match="Summary" mode="folds">
    <xsl:param name="of" select="''"/>
    <xsl:variable name="run" select="r:run(.)"/>
    <xsl:if test="Metric[r:measure(@Name) = 'max']">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Percentiles'"/>
        <xsl:with-param name="hint" select="$of"/>
        <xsl:with-param name="body">
          <xsl:if test="Load/@Scenarios"><xsl:call-template name="scenario-percentiles-table"/></xsl:if>
          <xsl:if test="r:block-rows(.)"><xsl:call-template name="percentiles-table"/></xsl:if>
          <p class="aside">These are latencies: p90 means that 90% of the requests took at most this
            long. A percentile is left out where there were too few to know it.</p>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="$run/Thread">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Threads'"/>
        <xsl:with-param name="hint" select="f:or($of, f:plural($run/ThreadCount, 'thread'))"/>
        <xsl:with-param name="body"><xsl:call-template name="threads-table"/></xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="$run/CpuUtilization/CPU">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'CPU per core'"/>
        <xsl:with-param name="hint" select="f:or($of, concat(r:shown(., 'cpu'), ' on average'))"/>
        <xsl:with-param name="body">
          <xsl:apply-templates select="$run/CpuUtilization" mode="page"/>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="@Backend">
      <xsl:call-template name="fold">
        <xsl:with-param name="title" select="'Back end and counters'"/>
        <xsl:with-param name="hint" select="f:or($of, @Backend)"/>
        <xsl:with-param name="body">
          <facts><xsl:apply-templates select=". | Counters" mode="facts"/></facts>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:variable name="percentile-names" select="'mean min p50 p90 p95 p99 p99.9 p99.99 p99.999
      p99.9999 p99.99999 p99.999999 p99.9999999 max'"/>

  <xsl:template name="percentiles-table">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="labelled" select="Load/@OpenLoop = 'true'"/>
    <xsl:variable name="prefixes">
      <xsl:for-each select="Load[not(@Scenarios)][position() &lt;= $most-lines]">
        <xsl:variable name="load" select="."/>
        <xsl:for-each select="r:operations-done($summary, concat(@Name, '.'))">
          <xsl:variable name="label"
              select="concat(f:if($summary/Load[2], concat(r:target-label($load), ' ')), .)"/>
          <prefix label="{$label}{f:if($labelled,
              concat(', ', f:if(@never-due and not($load/@Replays), 'service', r:basis($load))))}">
            <xsl:value-of select="concat($load/@Name, '.', ., '.')"/>
          </prefix>
          <xsl:if test="$load/@OpenLoop = 'true' and ($load/@Replays or not(@never-due))">
            <prefix label="{$label}, service">
              <xsl:value-of select="concat($load/@Name, '.', ., '.service.')"/>
            </prefix>
          </xsl:if>
        </xsl:for-each>
      </xsl:for-each>
      <xsl:if test="not(Load/@Scenarios)
          and (Load[2] or r:value(., 'read.max') and r:value(., 'write.max'))">
        <prefix label="all{f:if($labelled, concat(', ', r:basis(Load)))}"/>
      </xsl:if>
    </xsl:variable>
    <xsl:variable name="columns"
        select="exsl:node-set($prefixes)/prefix[r:value($summary, concat(., 'mean'))]"/>
    <table>
      <row>
        <cell left=""/>
        <xsl:for-each select="$columns"><cell><xsl:value-of select="@label"/></cell></xsl:for-each>
      </row>
      <xsl:for-each select="str:tokenize($percentile-names)">
        <xsl:variable name="measure" select="string()"/>
        <xsl:if test="$columns[r:value($summary, concat(., $measure))]">
          <row>
            <cell left=""><xsl:value-of select="."/></cell>
            <xsl:for-each select="$columns">
              <cell><xsl:value-of select="f:time(r:value($summary, concat(., $measure)))"/></cell>
            </xsl:for-each>
          </row>
        </xsl:if>
      </xsl:for-each>
    </table>
  </xsl:template>

  <xsl:template name="threads-table">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="rows" select="r:run(.)/Thread/Target"/>
    <xsl:variable name="timed" select="r:run(.)/Latency and not(Load/@Scenarios)"/>
    <xsl:variable name="workers" select="Worker"/>
    <xsl:variable name="of-scenarios" select="Worker[Row/@Operations]"/>
    <xsl:variable name="most"
        select="f:max(math:max($rows/IOCount), math:max(Worker/Row/@Operations))"/>
    <table omitted="{count($rows[position() &gt; $most-rows])}">
      <row>
        <cell>Thread</cell><cell left="">Target</cell>
        <cell><xsl:value-of select="f:if($of-scenarios, 'Operations/s', 'IOPS')"/></cell>
        <cell>Throughput</cell>
        <xsl:if test="$timed">
          <cell>Mean <xsl:value-of select="f:if(Load/@OpenLoop = 'true', 'service time', 'latency')"/></cell>
        </xsl:if>
        <xsl:if test="Worker"><cell>CPU</cell><cell>Busy</cell></xsl:if>
      </row>
      <xsl:for-each select="$rows[position() &lt;= $most-rows]">
        <xsl:variable name="thread" select="string(../Id)"/>
        <xsl:variable name="count" select="f:or($of-scenarios[@Id = $thread]
            /Row[count(current()/preceding-sibling::Target) + 1]/@Operations, IOCount)"/>
        <row>
          <cell><xsl:value-of select="$thread"/></cell>
          <cell left=""><xsl:value-of select="Path"/></cell>
          <cell share="{round(100 * f:ratio($count, $most))}">
            <xsl:value-of select="f:figure(f:ratio($count, $summary/@Seconds))"/>
          </cell>
          <cell>
            <xsl:value-of select="f:bandwidth(f:ratio(BytesCount div 1048576, $summary/@Seconds))"/>
          </cell>
          <xsl:if test="$timed">
            <cell>
              <xsl:value-of select="f:if(IOCount &gt; 0 and r:rows-have(.),
                  f:coarse-time(r:mean-latency(.)), $none)"/>
            </cell>
          </xsl:if>
          <xsl:for-each select="$workers[@Id = $thread][1]">
            <cell><xsl:value-of select="f:or(@Cpu, 'any')"/></cell>
            <cell><xsl:value-of select="r:show(@BusyPercent, 'percent')"/></cell>
          </xsl:for-each>
        </row>
      </xsl:for-each>
    </table>
  </xsl:template>

  <xsl:template match="CpuUtilization" mode="page">
    <p class="legend">
      <span class="s1"><i class="spot"/>user</span><span class="s2"><i class="spot"/>kernel</span>
    </p>
    <div class="cores">
      <xsl:for-each select="CPU">
        <div>
          <span>CPU <xsl:value-of select="f:if($windows and Group &gt; 0, concat(Group, ':', Id), 64
              * sum(Group) + Id)"/></span>
          <i style="--u:{sum(UserPercent)}%;--k:{sum(UsagePercent)}%"/>
          <b><xsl:value-of select="concat(round(UsagePercent), '%')"/></b>
        </div>
      </xsl:for-each>
    </div>
  </xsl:template>
</xsl:stylesheet>
