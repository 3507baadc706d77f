// An AXI4-Lite slave that passes on one access at a time.
module axi_port (
    input  logic        clk,
    input  logic        reset,
    input  logic [31:0] awaddr,
    input  logic        awvalid,
    output logic        awready,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    input  logic        wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  logic        bready,
    input  logic [31:0] araddr,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rvalid,
    input  logic        rready,
    output logic        request,
    output logic        write,
    output logic [31:0] address,
    output logic [31:0] data,
    output logic [ 3:0] strobe,
    input  logic        done,
    input  logic [31:0] result
);
  // Always OKAY, since an error response would end the Linux process that caused it.
  assign bresp = 2'b00;
  assign rresp = 2'b00;
  assign wready = awready;

  always_ff @(posedge clk) begin
    // The ready signals are registered, as AXI allows no path from an input to an output.
    awready <= 0;
    arready <= 0;
    if (bready) bvalid <= 0;
    if (rready) rvalid <= 0;
    if (done) begin
      request <= 0;
      bvalid <= write;
      rvalid <= !write;
      rdata <= result;
    end else if (!request && !bvalid && !rvalid) begin
      // When both wait, they take turns.
      if (awvalid && wvalid && !(arvalid && write)) begin
        {request, write, awready} <= 3'b111;
        {address, data, strobe} <= {awaddr, wdata, wstrb};
      end else if (arvalid) begin
        {request, write, arready} <= 3'b101;
        address <= araddr;
      end
    end
    if (reset) {request, write, awready, arready, bvalid, rvalid} <= 0;
  end
endmodule
