<Profile>
  <Description>
    What etcd 3.4 was seen to issue: a flushed write to its log for each put, and beside those a
    commit of its database every 120 ms. It passes if 99% of the log's flushes take under 10 ms, as
    in the profile etcd, and 99% of the commits under 25 ms. The values of 1 KiB and the size of the
    database are our own choice. Give it a directory. Takes 65 seconds, on up to 1 GiB.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5s</Warmup><Duration>1m</Duration>
      <Experiment>
        <Require Metric="wal.flush.p99" Max="10ms"/>
        <Require Metric="backend.p99" Max="25ms"/>
      </Experiment>
      <Targets>
        <Target Name="wal">
          <!-- etcd reserves 64,000,000 bytes and writes them once, so its flushes also record which
               blocks are now in use. Overwriting a prepared file would spare them that. This log
               grows instead, which costs somewhat more. -->
          <FileSets><FileSet Name="log" Count="1" KeepOpen="true"/></FileSets>
          <Scenarios>
            <!-- The value, and 104 bytes around it. The pause stands for the client's round trip,
                 and keeps the log under 700 MiB on any storage. -->
            <Scenario Name="put">
              <Write Set="log" At="end" Bytes="1128"/><Flush Kind="data"/><Think Ms="0.1"/>
            </Scenario>
          </Scenarios>
        </Target>
        <Target Name="backend">
          <Rate Per="120ms">1</Rate>
          <FileSets><FileSet Name="database" Count="1" Size="256M" KeepOpen="true"/></FileSets>
          <!-- 3, 14 or 25 scattered writes stand for the 3 to 25 that were seen. The page that ends
               a commit is always the first here; etcd takes turns with the second. -->
          <Scenarios>
            <Scenario Name="small">
              <Write Set="database" At="random" Bytes="4K"/>
              <Write At="random" Bytes="8K"/><Write At="random" Bytes="12K"/>
              <Flush Kind="data"/><Write At="start" Bytes="4K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="medium">
              <Write Set="database" At="random" Bytes="4K" Repeat="5"/>
              <Write At="random" Bytes="8K" Repeat="5"/><Write At="random" Bytes="12K" Repeat="4"/>
              <Flush Kind="data"/><Write At="start" Bytes="4K"/><Flush Kind="data"/>
            </Scenario>
            <Scenario Name="large">
              <Write Set="database" At="random" Bytes="4K" Repeat="9"/>
              <Write At="random" Bytes="8K" Repeat="8"/><Write At="random" Bytes="12K" Repeat="8"/>
              <Flush Kind="data"/><Write At="start" Bytes="4K"/><Flush Kind="data"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
