// The overlay on a ULX3S, on its 25 MHz oscillator, reached through its USB serial port.
module ulx3s (
    input  logic clk_25mhz,
    input  logic ftdi_txd,
    output logic ftdi_rxd,
    output logic busy_led
);
  // Holds the design in reset for a moment after it is loaded.
  logic [7:0] age = 0;
  always_ff @(posedge clk_25mhz) if (!age[7]) age <= age + 1'b1;

  overlay overlay (
      .clk(clk_25mhz), .resetn(age[7]), .uart_rx(ftdi_txd), .uart_tx(ftdi_rxd), .busy(busy_led), .irq(),
      .s_axi_awaddr(32'b0), .s_axi_awvalid(1'b0), .s_axi_awready(),
      .s_axi_wdata(32'b0), .s_axi_wstrb(4'b0), .s_axi_wvalid(1'b0), .s_axi_wready(),
      .s_axi_bresp(), .s_axi_bvalid(), .s_axi_bready(1'b0),
      .s_axi_araddr(32'b0), .s_axi_arvalid(1'b0), .s_axi_arready(),
      .s_axi_rdata(), .s_axi_rresp(), .s_axi_rvalid(), .s_axi_rready(1'b0)
  );
endmodule
