<Profile>
  <Description>
    How good is this storage? Measures how long one request takes, the most small and large requests
    that it sustains, and work on small files. Says what limits it and what it suits. "diskspd
    DIRECTORY" runs this. A file or device that holds data is only read. Takes under a minute, on 512
    MiB or at most a tenth of the free space.
  </Description>
  <ResultFormat>summary</ResultFormat>
  <Survey>true</Survey>
  <Defaults>
    <TimeSpan><MeasureLatency>true</MeasureLatency></TimeSpan>
    <Target>
      <Path>*1</Path>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
    <Target Name="data"><DisableOSCache>true</DisableOSCache></Target>
  </Defaults>
  <TimeSpans>
    <!-- Storage answers for blocks that were never written without reading anything. A file that
         diskspd creates is full already, and does without this. -->
    <TimeSpan Name="fill">
      <Targets><Target Name="data">
        <BlockSize>1M</BlockSize><WriteRatio>100</WriteRatio><RequestCount>16</RequestCount><Passes>1</Passes>
      </Target></Targets>
    </TimeSpan>

    <!-- These come first, while no allowance is used up. -->
    <TimeSpan Name="read-latency">
      <Warmup>0</Warmup><Duration>2s</Duration><RandSeed>1</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="commit-latency">
      <Warmup>0</Warmup><Duration>2s</Duration>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><WriteRatio>100</WriteRatio><RequestCount>1</RequestCount>
        <FlushEvery>1</FlushEvery>
      </Target></Targets>
    </TimeSpan>

    <!-- Full load without a pause, so that a burst runs out. There is no warm-up, which would hide
         it. "again" shows a burst that outlasted the first try. "resized" changes the size and the
         number of the requests, neither of which moves a cap. -->
    <TimeSpan Name="read-iops">
      <Warmup>0</Warmup><Duration>9s</Duration><RandSeed>2</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>32</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-iops">
      <Warmup>0</Warmup><Duration>4s</Duration><RandSeed>3</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>32</RequestCount>
        <WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-iops-again">
      <Warmup>200ms</Warmup><Duration>1s</Duration><RandSeed>4</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>32</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-iops-resized">
      <Warmup>200ms</Warmup><Duration>1s</Duration><RandSeed>5</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>8K</BlockSize><Random>8K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>24</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-iops-again">
      <Warmup>200ms</Warmup><Duration>1s</Duration><RandSeed>6</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>32</RequestCount>
        <WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-iops-resized">
      <Warmup>200ms</Warmup><Duration>1s</Duration><RandSeed>7</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>8K</BlockSize><Random>8K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>24</RequestCount>
        <WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>

    <!-- Downwards, since a light load lets an allowance grow again. -->
    <TimeSpan Name="depth-64">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>8</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>16</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="depth-32">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>9</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>8</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="depth-16">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>10</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>2</ThreadsPerFile><RequestCount>8</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="depth-8">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>11</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>8</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="depth-4">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>12</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>4</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="depth-2">
      <Warmup>100ms</Warmup><Duration>500ms</Duration><RandSeed>13</RandSeed>
      <Targets><Target Name="data">
        <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>2</RequestCount>
      </Target></Targets>
    </TimeSpan>

    <TimeSpan Name="read-mibps">
      <Warmup>0</Warmup><Duration>4s</Duration>
      <Targets><Target Name="data">
        <BlockSize>1M</BlockSize><RequestCount>16</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-mibps">
      <Warmup>0</Warmup><Duration>4s</Duration>
      <Targets><Target Name="data">
        <BlockSize>1M</BlockSize><RequestCount>16</RequestCount><WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-mibps-again">
      <Warmup>200ms</Warmup><Duration>1s</Duration>
      <Targets><Target Name="data">
        <BlockSize>1M</BlockSize><RequestCount>16</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-mibps-resized">
      <Warmup>200ms</Warmup><Duration>1s</Duration>
      <Targets><Target Name="data">
        <BlockSize>512K</BlockSize><RequestCount>24</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-mibps-again">
      <Warmup>200ms</Warmup><Duration>1s</Duration>
      <Targets><Target Name="data">
        <BlockSize>1M</BlockSize><RequestCount>16</RequestCount><WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="write-mibps-resized">
      <Warmup>200ms</Warmup><Duration>1s</Duration>
      <Targets><Target Name="data">
        <BlockSize>512K</BlockSize><RequestCount>24</RequestCount><WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>

    <TimeSpan Name="creates">
      <Targets><Target Name="files">
        <ThreadsPerFile>4</ThreadsPerFile><Passes>1</Passes>
        <FileSets><FileSet Name="small" Count="2000" Size="4K" Private="true" Order="sequential" Existing="0"/></FileSets>
        <Scenarios><Scenario Name="make"><Create Set="small"/><Write/><Close/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="stats">
      <Warmup>0</Warmup><Duration>500ms</Duration>
      <Targets><Target Name="files">
        <ThreadsPerFile>4</ThreadsPerFile>
        <FileSets><FileSet Name="small" Count="2000" Size="4K" Private="true" Order="sequential"/></FileSets>
        <Scenarios><Scenario Name="look"><Stat Set="small"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="deletes">
      <Targets><Target Name="files">
        <ThreadsPerFile>4</ThreadsPerFile><Passes>1</Passes>
        <FileSets><FileSet Name="small" Count="2000" Size="4K" Private="true" Order="sequential"/></FileSets>
        <Scenarios><Scenario Name="remove"><Delete Set="small"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
