<Profile>
  <Description>
    How many accelerators does it feed? Searches for the most, up to 32, that each get a sample
    every 3.5 ms, which takes 770 MiB/s for each. The sample of 2,828,486 bytes to a file, the four
    readers and the 3.5 ms of computing are those of MLPerf Storage's CosmoFlow on an H100. The
    figures are not MLPerf results: no accelerator may idle here, and each has only 400 samples, so
    raise samples.Count beyond any cache in the storage. Give it a directory. Takes about six
    minutes, on up to 34 GiB; for less, add --vary accelerator.Count=1..8.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5s</Warmup><Duration>20s</Duration>
      <Experiment>
        <Vary Key="accelerator.Count" From="1" To="32"/>
        <Repeat>3</Repeat>
        <!-- 98% of the 285.7 samples that fit in a second. Each accelerator must get them. -->
        <Require Metric="accelerator.ops" Min="280"/>
      </Experiment>
      <Targets>
        <Target Name="accelerator">
          <Path>*1</Path><ThreadsPerFile>4</ThreadsPerFile><BlockSize>1M</BlockSize>
          <!-- Readers fetch ahead while the accelerator computes, so computing sets their pace and
               is not a pause. -->
          <Rate Per="3500us">1</Rate>
          <!-- Each file is evicted once it is read, as if the data set were larger than memory. -->
          <DropCache>true</DropCache>
          <!-- Each accelerator has a set of its own, which stands for its shard of the data. -->
          <FileSets>
            <FileSet Name="samples" Count="400" Size="2828486" Order="shuffled"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="sample"><Open Set="samples"/><Read/><Close/></Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
