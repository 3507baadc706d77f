// The many-core: its cores, their shared memory, and two ways in for a host.
//
// The parameters are macros in `parameters.svh`, which clbake writes from the device file.
`include "parameters.svh"

module overlay (
    input  logic        clk,
    input  logic        resetn,
    // AXI4-Lite
    input  logic [31:0] s_axi_awaddr,
    input  logic        s_axi_awvalid,
    output logic        s_axi_awready,
    input  logic [31:0] s_axi_wdata,
    input  logic [ 3:0] s_axi_wstrb,
    input  logic        s_axi_wvalid,
    output logic        s_axi_wready,
    output logic [ 1:0] s_axi_bresp,
    output logic        s_axi_bvalid,
    input  logic        s_axi_bready,
    input  logic [31:0] s_axi_araddr,
    input  logic        s_axi_arvalid,
    output logic        s_axi_arready,
    output logic [31:0] s_axi_rdata,
    output logic [ 1:0] s_axi_rresp,
    output logic        s_axi_rvalid,
    input  logic        s_axi_rready,
    // High until the host clears it.
    output logic        irq,
    // 8N1
    input  logic        uart_rx,
    output logic        uart_tx,
    // The cores are working on the queue.
    output logic        busy
);
  localparam CORES = `CORES;
  localparam WORD_BITS = $clog2(`MEMORY_BYTES / 4);

  logic reset;
  always_ff @(posedge clk) reset <= !resetn;

  // Each host port holds a request until it is done.
  logic axi_request, axi_write, axi_done, serial_request, serial_write, serial_done;
  logic [31:0] axi_address, axi_data, serial_address, serial_data, host_result;
  logic [3:0] axi_strobe;

  axi_port axi (
      .clk, .reset,
      .awaddr(s_axi_awaddr), .awvalid(s_axi_awvalid), .awready(s_axi_awready),
      .wdata(s_axi_wdata), .wstrb(s_axi_wstrb), .wvalid(s_axi_wvalid), .wready(s_axi_wready),
      .bresp(s_axi_bresp), .bvalid(s_axi_bvalid), .bready(s_axi_bready),
      .araddr(s_axi_araddr), .arvalid(s_axi_arvalid), .arready(s_axi_arready),
      .rdata(s_axi_rdata), .rresp(s_axi_rresp), .rvalid(s_axi_rvalid), .rready(s_axi_rready),
      .request(axi_request), .write(axi_write), .address(axi_address), .data(axi_data),
      .strobe(axi_strobe), .done(axi_done), .result(host_result)
  );

  serial_port #(.CYCLES_PER_BIT(`CYCLES_PER_BIT)) serial (
      .clk, .reset, .rx(uart_rx), .tx(uart_tx),
      .request(serial_request), .write(serial_write), .address(serial_address), .data(serial_data),
      .done(serial_done), .result(host_result)
  );

  // The shared memory has a port for each core, then one for the host.
  logic [CORES:0] reads, writes, granted, answered;
  logic [(CORES+1)*WORD_BITS-1:0] words;
  logic [(CORES+1)*32-1:0] data;
  logic [(CORES+1)*4-1:0] strobes;
  logic [CORES*32-1:0] expected;
  logic [CORES*3-1:0] atomics;
  logic [31:0] result;

  shared_memory #(.PORTS(CORES + 1), .WORDS(`MEMORY_BYTES / 4)) memory (
      .clk, .reset, .reads, .writes, .words, .data, .strobes,
      .expected({32'b0, expected}), .atomics({3'b0, atomics}), .granted, .answered, .result
  );

  logic core_reset, paused, doorbell;
  logic [63:0] cycles;
  logic [CORES-1:0] at_barrier, at_doorbell;
  logic [CORES*3-1:0] report_kinds;
  logic [CORES*32-1:0] report_values;

  control control (
      .clk, .reset, .irq,
      .axi_request, .axi_write, .axi_address, .axi_data, .axi_strobe, .axi_done,
      .serial_request, .serial_write, .serial_address, .serial_data, .serial_done,
      .result(host_result),
      .memory_read(reads[CORES]), .memory_write(writes[CORES]),
      .memory_word(words[CORES*WORD_BITS+:WORD_BITS]), .memory_data(data[CORES*32+:32]),
      .memory_strobe(strobes[CORES*4+:4]), .memory_granted(granted[CORES]),
      .memory_answered(answered[CORES]), .memory_result(result),
      .core_reset, .paused, .cycles, .doorbell, .at_doorbell(at_doorbell[0]), .report_kinds, .report_values
  );

  assign busy = !core_reset && !paused && (doorbell || !at_doorbell[0]);

  for (genvar core = 0; core < CORES; core++) begin : cores
    tile tile (
        .clk, .reset(core_reset), .paused, .number(8'(core)), .cycles,
        .memory_read(reads[core]), .memory_write(writes[core]),
        .memory_word(words[core*WORD_BITS+:WORD_BITS]), .memory_data(data[core*32+:32]),
        .memory_strobe(strobes[core*4+:4]), .memory_expected(expected[core*32+:32]),
        .memory_atomic(atomics[core*3+:3]), .memory_granted(granted[core]),
        .memory_answered(answered[core]), .memory_result(result),
        .at_barrier(at_barrier[core]), .all_at_barrier(&at_barrier),
        .at_doorbell(at_doorbell[core]), .doorbell,
        .report_kind(report_kinds[core*3+:3]), .report_value(report_values[core*32+:32])
    );
  end
endmodule
