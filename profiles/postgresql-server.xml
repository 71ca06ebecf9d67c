<Profile>
  <Description>
    What PostgreSQL 15 was seen to issue, each part in files of its own: the commits of one client;
    those of eight, beside page I/O and checkpoints; and a scan. The sizes and mixes are as traced.
    The size of the tables and the pace of the checkpoints are our own choice. Pages bypass the
    cache, to stand for a database larger than memory. Give it a directory. Takes two minutes, on 5
    GiB.
  </Description>
  <Defaults>
    <TimeSpan><MeasureLatency>true</MeasureLatency></TimeSpan>
    <Target>
      <Path>*1</Path>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
    <!-- PostgreSQL fills or recycles a segment before it uses it, so its writes overwrite too. -->
    <Target Name="wal">
      <FileSets><FileSet Name="segment" Count="1" Size="16M" KeepOpen="true"/></FileSets>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="one-client">
      <Warmup>5s</Warmup><Duration>30s</Duration>
      <Targets>
        <Target Name="wal">
          <!-- Each page is written about 20 times as it fills, and 4% of the writes run on into the
               next. Here the page that is written again stays in one place. -->
          <Scenarios>
            <Scenario Name="same-page" Weight="96">
              <Write Set="segment" At="start" Bytes="8K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="next-page" Weight="4">
              <Write Set="segment" Bytes="16K"/><Flush Kind="data"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="eight-clients">
      <Warmup>10s</Warmup><Duration>1m</Duration>
      <Targets>
        <Target Name="wal">
          <!-- One write carries the commits of all who wait. PostgreSQL starts it on the last page
               of the one before, and this on the next. 48 KiB stands for all above 32. -->
          <Scenarios>
            <Scenario Name="one-page" Weight="36">
              <Write Set="segment" Bytes="8K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="two-pages" Weight="19">
              <Write Set="segment" Bytes="16K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="three-pages" Weight="22">
              <Write Set="segment" Bytes="24K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="four-pages" Weight="9">
              <Write Set="segment" Bytes="32K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="more-pages" Weight="14">
              <Write Set="segment" Bytes="48K"/><Flush Kind="data"/>
            </Scenario>
          </Scenarios>
        </Target>
        <Target Name="data">
          <!-- PostgreSQL uses the page cache, and calls sync_file_range to have it write soon.
               Direct I/O stands for both that and a read that misses. -->
          <ThreadsPerFile>8</ThreadsPerFile><DisableOSCache>true</DisableOSCache>
          <FileSets><FileSet Name="tables" Count="4" Size="1G" KeepOpen="true"/></FileSets>
          <Scenarios>
            <Scenario Name="page-in" Weight="57"><Read Set="tables" At="random" Bytes="8K"/></Scenario>
            <Scenario Name="page-out" Weight="43"><Write Set="tables" At="random" Bytes="8K"/></Scenario>
          </Scenarios>
        </Target>
        <Target Name="checkpointer">
          <!-- The counts of one traced checkpoint. PostgreSQL sorts its writes and spreads them over
               time; these come at once, which is harder on the commits. -->
          <Rate Per="15s">1</Rate>
          <FileSets>
            <FileSet Name="relations" Count="16" Size="64M" KeepOpen="true" Order="sequential"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="checkpoint">
              <Write Set="relations" At="random" Bytes="8K" Repeat="3686"/>
              <Flush Set="relations" Repeat="16"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="scan">
      <Targets>
        <Target Name="data">
          <!-- A page at a time: it is the kernel that reads ahead. -->
          <BlockSize>8K</BlockSize><Passes>1</Passes><DropCache>true</DropCache>
          <FileSets><FileSet Name="tables" Count="4" Size="1G" Order="sequential"/></FileSets>
          <Scenarios>
            <Scenario Name="table-scan"><Open Set="tables"/><Read/><Close/></Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
